package assembler

import (
	"strconv"
	"strings"
	"sync"
)

// The system's registers and operations are numbered by five fields: op0, op1, CRn, CRm and op2. This file lists the
// names that Go knows in rows, as Arm's manual does: a row gives the fields of its first name, and the rest follow in
// the order of CRm and op2. A dash is a number that is skipped.

func systemFields(op0, op1, crn, crm, op2 uint32) uint32 {
	return op0<<19 | op1<<16 | crn<<12 | crm<<8 | op2<<5
}

// eachInRow calls f with each name of a row and its fields.
func eachInRow(first uint32, row string, f func(name string, fields uint32)) {
	for i, name := range strings.Fields(row) {
		if name != "-" {
			f(name, first+uint32(i)<<5)
		}
	}
}

// An access is a set of the ways in which a system register can be used.
type access uint8

const (
	readable access = 1 << iota
	writable
)

type systemRegister struct {
	fields uint32
	access access
}

// A registerSet holds system registers by name.
type registerSet map[string]systemRegister

// row adds a row of registers, and appends the suffix to each name. A name that is followed by :r or :w can only be
// read, or written.
func (set registerSet) row(op0, op1, crn, crm, op2 uint32, suffix, row string) {
	eachInRow(systemFields(op0, op1, crn, crm, op2), row, func(name string, fields uint32) {
		name, only, _ := strings.Cut(name, ":")
		r := systemRegister{fields, readable | writable}
		switch only {
		case "r":
			r.access = readable
		case "w":
			r.access = writable
		}
		set[name+suffix] = r
	})
}

var systemRegisters = sync.OnceValue(func() registerSet {
	set := make(registerSet)
	set.addApplication()
	set.addIdentification()
	set.addKernel()
	set.addInterrupts()
	set.addMonitors()
	set.addDebug()
	return set
})

// addApplication adds the registers that programs commonly use.
func (set registerSet) addApplication() {
	set.row(3, 3, 0, 0, 1, "_EL0", "CTR:r - - - - - DCZID:r")
	set.row(3, 3, 2, 4, 0, "", "RNDR:r RNDRRS:r")
	set.row(3, 3, 4, 2, 0, "", "NZCV DAIF - - - DIT SSBS TCO")
	set.row(3, 3, 4, 4, 0, "", "FPCR FPSR")
	set.row(3, 3, 13, 0, 2, "_EL0", "TPIDR TPIDRRO - - - SCXTNUM")
	set.row(3, 3, 14, 0, 0, "_EL0", "CNTFRQ CNTPCT:r CNTVCT:r")
	set.row(3, 3, 14, 2, 0, "_EL0", "CNTP_TVAL CNTP_CTL CNTP_CVAL")
	set.row(3, 3, 14, 3, 0, "_EL0", "CNTV_TVAL CNTV_CTL CNTV_CVAL")
}

// addIdentification adds the registers that describe the processor. Linux lets programs read some.
func (set registerSet) addIdentification() {
	set.row(3, 0, 0, 0, 0, "_EL1", "MIDR:r - - - - MPIDR:r REVIDR:r")
	set.row(3, 0, 0, 1, 0, "_EL1", "ID_PFR0:r ID_PFR1:r ID_DFR0:r ID_AFR0:r ID_MMFR0:r ID_MMFR1:r ID_MMFR2:r ID_MMFR3:r")
	set.row(3, 0, 0, 2, 0, "_EL1", "ID_ISAR0:r ID_ISAR1:r ID_ISAR2:r ID_ISAR3:r ID_ISAR4:r ID_ISAR5:r ID_MMFR4:r ID_ISAR6:r")
	set.row(3, 0, 0, 3, 0, "_EL1", "MVFR0:r MVFR1:r MVFR2:r - ID_PFR2:r")
	set.row(3, 0, 0, 4, 0, "_EL1", "ID_AA64PFR0:r ID_AA64PFR1:r - - ID_AA64ZFR0:r")
	set.row(3, 0, 0, 5, 0, "_EL1", "ID_AA64DFR0:r ID_AA64DFR1:r - - ID_AA64AFR0:r ID_AA64AFR1:r")
	set.row(3, 0, 0, 6, 0, "_EL1", "ID_AA64ISAR0:r ID_AA64ISAR1:r")
	set.row(3, 0, 0, 7, 0, "_EL1", "ID_AA64MMFR0:r ID_AA64MMFR1:r ID_AA64MMFR2:r")
	set.row(3, 1, 0, 0, 0, "_EL1", "CCSIDR:r CLIDR:r CCSIDR2:r - GMID:r - - AIDR:r")
	set.row(3, 2, 0, 0, 0, "_EL1", "CSSELR")
}

// addKernel adds the registers for control, translation, keys, exceptions, errors and timers.
func (set registerSet) addKernel() {
	set.row(3, 0, 1, 0, 0, "_EL1", "SCTLR ACTLR CPACR - - RGSR GCR")
	set.row(3, 0, 1, 2, 0, "_EL1", "ZCR TRFCR")
	set.row(3, 0, 2, 0, 0, "_EL1", "TTBR0 TTBR1 TCR")
	set.row(3, 0, 2, 1, 0, "_EL1", "APIAKeyLo APIAKeyHi APIBKeyLo APIBKeyHi")
	set.row(3, 0, 2, 2, 0, "_EL1", "APDAKeyLo APDAKeyHi APDBKeyLo APDBKeyHi")
	set.row(3, 0, 2, 3, 0, "_EL1", "APGAKeyLo APGAKeyHi")
	set.row(3, 0, 4, 0, 0, "", "SPSR_EL1 ELR_EL1 - - - - - - SP_EL0")
	set.row(3, 0, 4, 2, 0, "", "SPSel - CurrentEL:r PAN UAO")
	set.row(3, 0, 5, 1, 0, "_EL1", "AFSR0 AFSR1 - - - - - - ESR")
	set.row(3, 0, 5, 3, 0, "_EL1", "ERRIDR:r ERRSELR")
	set.row(3, 0, 5, 4, 0, "_EL1", "ERXFR:r ERXCTLR ERXSTATUS ERXADDR ERXPFGF:r ERXPFGCTL ERXPFGCDN")
	set.row(3, 0, 5, 5, 0, "_EL1", "ERXMISC0 ERXMISC1 ERXMISC2 ERXMISC3 - - - - TFSR TFSRE0")
	set.row(3, 0, 6, 0, 0, "_EL1", "FAR")
	set.row(3, 0, 7, 4, 0, "_EL1", "PAR")
	set.row(3, 0, 10, 2, 0, "_EL1", "MAIR - - - - - - - AMAIR")
	set.row(3, 0, 10, 4, 0, "_EL1", "LORSA LOREA LORN LORC MPAMIDR:r - - LORID:r MPAM1 MPAM0")
	set.row(3, 0, 12, 0, 0, "_EL1", "VBAR RVBAR:r RMR - - - - - ISR:r DISR")
	set.row(3, 0, 13, 0, 1, "_EL1", "CONTEXTIDR - - TPIDR - - SCXTNUM")
	set.row(3, 0, 14, 1, 0, "_EL1", "CNTKCTL")
	set.row(3, 4, 4, 1, 0, "_EL1", "SP")
	set.row(3, 4, 4, 3, 0, "", "SPSR_irq SPSR_abt SPSR_und SPSR_fiq")
	set.row(3, 7, 14, 2, 0, "_EL1", "CNTPS_TVAL CNTPS_CTL CNTPS_CVAL")
}

// addInterrupts adds the registers of the interrupt controller. Its virtual interface has the same numbers.
func (set registerSet) addInterrupts() {
	for _, prefix := range [...]string{"ICC_", "ICV_"} {
		named := strings.NewReplacer("*", prefix).Replace
		set.row(3, 0, 4, 6, 0, "_EL1", named("*PMR"))
		set.row(3, 0, 12, 8, 0, "_EL1", named("*IAR0:r *EOIR0:w *HPPIR0:r *BPR0 *AP0R0 *AP0R1 *AP0R2 *AP0R3"))
		set.row(3, 0, 12, 9, 0, "_EL1", named("*AP1R0 *AP1R1 *AP1R2 *AP1R3"))
		set.row(3, 0, 12, 11, 1, "_EL1", named("*DIR:w - *RPR:r - ICC_SGI1R:w ICC_ASGI1R:w ICC_SGI0R:w"))
		set.row(3, 0, 12, 12, 0, "_EL1", named("*IAR1:r *EOIR1:w *HPPIR1:r *BPR1 *CTLR ICC_SRE *IGRPEN0 *IGRPEN1"))
	}
}

// addMonitors adds the registers that count and sample events.
func (set registerSet) addMonitors() {
	set.row(3, 0, 9, 9, 0, "_EL1", "PMSCR - PMSICR PMSIRR PMSFCR PMSEVFR PMSLATFR PMSIDR:r")
	set.row(3, 0, 9, 10, 0, "_EL1", "PMBLIMITR PMBPTR - PMBSR - - - PMBIDR:r")
	set.row(3, 0, 9, 14, 1, "_EL1", "PMINTENSET PMINTENCLR - - - PMMIR:r")
	set.row(3, 3, 9, 12, 0, "_EL0", "PMCR PMCNTENSET PMCNTENCLR PMOVSCLR PMSWINC:w PMSELR PMCEID0:r PMCEID1:r")
	set.row(3, 3, 9, 13, 0, "_EL0", "PMCCNTR PMXEVTYPER PMXEVCNTR - - - - - PMUSERENR - - PMOVSSET")
	set.row(3, 3, 13, 2, 0, "_EL0", "AMCR AMCFGR:r AMCGCR:r AMUSERENR AMCNTENCLR0 AMCNTENSET0 - - AMCNTENCLR1 AMCNTENSET1")
	set.row(3, 3, 13, 4, 0, "_EL0", numbered("AMEVCNTR0#", 16))
	set.row(3, 3, 13, 6, 0, "_EL0", numbered("AMEVTYPER0#:r", 16))
	set.row(3, 3, 13, 12, 0, "_EL0", numbered("AMEVCNTR1#", 16)+numbered("AMEVTYPER1#", 16))
	set.row(3, 3, 14, 8, 0, "_EL0", numbered("PMEVCNTR#", 31))
	set.row(3, 3, 14, 12, 0, "_EL0", numbered("PMEVTYPER#", 31)+"PMCCFILTR")
}

// addDebug adds the registers for debuggers.
func (set registerSet) addDebug() {
	set.row(2, 0, 0, 0, 0, "_EL1", numbered("- - - - DBGBVR# DBGBCR# DBGWVR# DBGWCR#", 16))
	set.row(2, 0, 0, 0, 2, "_EL1", "OSDTRRX")
	set.row(2, 0, 0, 2, 0, "_EL1", "MDCCINT - MDSCR - - - - - - - OSDTRTX")
	set.row(2, 0, 0, 6, 2, "_EL1", "OSECCR")
	set.row(2, 0, 1, 0, 0, "_EL1", "MDRAR:r - - - OSLAR:w - - - - - - - OSLSR:r")
	set.row(2, 0, 1, 3, 4, "_EL1", "OSDLR - - - - - - - DBGPRCR")
	set.row(2, 0, 7, 8, 6, "_EL1", "DBGCLAIMSET - - - - - - - DBGCLAIMCLR")
	set.row(2, 0, 7, 14, 6, "_EL1", "DBGAUTHSTATUS:r")
	set.row(2, 3, 0, 1, 0, "_EL0", "MDCCSR:r")
	set.row(2, 3, 0, 4, 0, "_EL0", "DBGDTR - - - - - - - DBGDTRRX:r")
	set.row(2, 3, 0, 5, 0, "_EL0", "DBGDTRTX:w")
	set.row(3, 3, 4, 5, 0, "_EL0", "DSPSR DLR")
}

// numbered repeats a piece of a row count times, with 0, 1, ... in place of #.
func numbered(piece string, count int) string {
	var row strings.Builder
	for i := range count {
		row.WriteString(strings.ReplaceAll(piece, "#", strconv.Itoa(i)) + " ")
	}
	return row.String()
}

// The values of CRn for the operations of DC and TLBI.
const (
	cacheOperations = 7
	tlbOperations   = 8
)

// maintenanceOperations holds the fields of those operations by name.
var maintenanceOperations = sync.OnceValue(func() map[string]uint32 {
	operations := make(map[string]uint32)
	row := func(op1, crn, crm uint32, suffix, row string) {
		eachInRow(systemFields(0, op1, crn, crm, 0), row, func(name string, fields uint32) {
			operations[name+suffix] = fields
		})
	}

	row(0, cacheOperations, 6, "", "- IVAC ISW IGVAC IGSW IGDVAC IGDSW")
	row(0, cacheOperations, 10, "", "- - CSW - CGSW - CGDSW")
	row(0, cacheOperations, 14, "", "- - CISW - CIGSW - CIGDSW")
	row(3, cacheOperations, 4, "", "- ZVA - GVA GZVA")
	row(3, cacheOperations, 10, "", "- CVAC - CGVAC - CGDVAC")
	row(3, cacheOperations, 11, "", "- CVAU")
	row(3, cacheOperations, 12, "", "- CVAP - CGVAP - CGDVAP")
	row(3, cacheOperations, 13, "", "- CVADP - CGVADP - CGDVADP")
	row(3, cacheOperations, 14, "", "- CIVAC - CIGVAC - CIGDVAC")

	// An invalidation reaches this processor, or the inner or outer shareable domain. One that starts with R has a range.
	domains := [...]struct {
		suffix        string
		plain, ranged uint32 // CRm
	}{{"", 7, 6}, {"IS", 3, 2}, {"OS", 1, 5}}
	for _, d := range domains {
		row(0, tlbOperations, d.plain, d.suffix, "VMALLE1 VAE1 ASIDE1 VAAE1 - VALE1 - VAALE1")
		row(0, tlbOperations, d.ranged, d.suffix, "- RVAE1 - RVAAE1 - RVALE1 - RVAALE1")
		row(4, tlbOperations, d.plain, d.suffix, "ALLE2 VAE2 - - ALLE1 VALE2 VMALLS12E1")
		row(4, tlbOperations, d.ranged, d.suffix, "- RVAE2 - - - RVALE2")
		row(6, tlbOperations, d.plain, d.suffix, "ALLE3 VAE3 - - - VALE3")
		row(6, tlbOperations, d.ranged, d.suffix, "- RVAE3 - - - RVALE3")
	}
	row(4, tlbOperations, 0, "IS", "- IPAS2E1 RIPAS2E1 - - IPAS2LE1 RIPAS2LE1")
	row(4, tlbOperations, 4, "", "IPAS2E1OS IPAS2E1 RIPAS2E1 RIPAS2E1OS IPAS2LE1OS IPAS2LE1 RIPAS2LE1 RIPAS2LE1OS")
	return operations
})

// affectsAll reports whether a maintenance operation applies to every entry, and so takes no register.
func affectsAll(name string) bool { return strings.Contains(name, "ALL") }
