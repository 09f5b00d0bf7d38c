package main

import (
	"cmp"
	"log"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/arch/x86/x86csv"
)

// legacyForms returns the forms that have no VEX or EVEX prefix.
func legacyForms(file string) []form {
	in, err := os.Open(file)
	if err != nil {
		log.Fatal(err)
	}
	defer in.Close()
	rows, err := x86csv.NewReader(in).ReadAll()
	if err != nil {
		log.Fatal(err)
	}

	var forms []form
	for _, row := range rows {
		if !wanted(row) {
			continue
		}
		mnemonic, operands := goSyntax(row)
		if mnemonic != "" {
			forms = append(forms, legacyForm(row, mnemonic, operands))
		}
	}

	// Where several forms fit, the toolchain takes the shortest, SSE before MMX, and then the lowest opcode.
	slices.SortStableFunc(forms, func(a, b form) int {
		return cmp.Or(
			cmp.Compare(immediateSize(a), immediateSize(b)),
			cmp.Compare(mentions(a, "rm="), mentions(b, "rm=")),
			cmp.Compare(mentions(a, "=mm"), mentions(b, "=mm")),
			cmp.Compare(len(a.encoding), len(b.encoding)),
			cmp.Compare(a.encoding, b.encoding),
		)
	})
	return forms
}

// omitted lists, by Intel's name, what Go either lacks or writes so differently that extra.txt has it.
const omitted = `CALL_FAR JMP_FAR ENTER FFREE FFREEP FISTTP MOVNTSD MOVNTSS FWAIT PREFETCHW PREFETCHWT1
	IN OUT LEAVE RET RET_FAR FCOMPP FUCOM FUCOMI FUCOMIP FUCOMP FUCOMPP FXCH`

// wanted reports whether Go's assembler has the form that row describes.
func wanted(row *x86csv.Inst) bool {
	name := row.IntelOpcode()
	switch {
	case row.Mode64 != "V", row.CPUID == "MPX", oneOf(name, omitted):
		return false
	case strings.HasPrefix(row.Encoding, "VEX"):
		return false
	case strings.HasPrefix(row.Encoding, "REX "), row.HasTag("pseudo64"):
		return false // the encoder adds a bare REX prefix by itself
	case strings.Contains(row.Intel, "moffs"), strings.Contains(row.Intel, "rel16"), strings.Contains(row.Intel, "Sreg"):
		return false
	case row.Intel == "INT 3", name == "BSWAP" && row.DataSize == "16":
		return false
	case name == "MOVSXD":
		return strings.HasPrefix(row.Encoding, "REX.W")
	case oneOf(name, "PUSH POP"):
		return !strings.Contains(row.Go, "/PUSH") && !strings.Contains(row.Go, "/POP")
	case row.HasTag("pseudo"):
		// Most such rows are other names for an instruction, of which Go has these.
		return name[0] == 'J' || oneOf(name, "SAL XCHG LOCK PAUSE WAIT XACQUIRE XRELEASE")
	}
	return true
}

// renamed corrects the data's Go names. It is indexed by Intel's.
var renamed = map[string]string{
	"CALL": "CALL", "JMP": "JMP", "JECXZ": "JCXZL", "JRCXZ": "JCXZQ", "MOVD": "MOVL",
	"SGDT": "SGDT", "SIDT": "SIDT",

	"CVTPD2PI": "CVTPD2PL", "CVTPS2PI": "CVTPS2PL", "CVTTPD2PI": "CVTTPD2PL", "CVTTPS2PI": "CVTTPS2PL",
	"CVTPI2PD": "CVTPL2PD", "CVTPI2PS": "CVTPL2PS",

	// Go has only the x87 control instructions that do not wait, under the names of those that do.
	"FNCLEX": "FCLEX", "FNINIT": "FINIT", "FNSAVE": "FSAVE", "FNSTCW": "FSTCW", "FNSTENV": "FSTENV", "FNSTSW": "FSTSW",
	"FLDENV": "FLDENV", "FRSTOR": "FRSTOR",
}

// goSyntax returns the mnemonic of row in Go, and its operands in Go's order.
func goSyntax(row *x86csv.Inst) (mnemonic string, operands []string) {
	name := row.IntelOpcode()
	mnemonic = cmp.Or(renamed[name], row.GoOpcode())
	operands = row.GoArgs()
	switch {
	case x87Family.MatchString(name):
		return x87Syntax(name, operands)
	case oneOf(name, "CMPPD CMPPS CMPSD CMPSS") && len(operands) == 3:
		operands = []string{operands[2], operands[1], operands[0]}
	case name == "IMUL" && len(operands) == 3:
		mnemonic = "IMUL3" + sizeSuffix(row)
	case oneOf(name, "RDFSBASE RDGSBASE WRFSBASE WRGSBASE RDRAND RDSEED SLDT SMSW STR"):
		mnemonic = name + sizeSuffix(row)
	case oneOf(name, "CVTSD2SI CVTSS2SI CVTTSD2SI CVTTSS2SI"):
		mnemonic = strings.TrimSuffix(name, "I") + sizeSuffix(row)
	}
	return mnemonic, operands
}

// x87Family matches the x87 instructions whose Go names tell the type of the operand.
var x87Family = regexp.MustCompile(`^FI?(ADD|MUL|SUBR?|DIVR?|COM|LD|ST)(P?)$`)

var x87Suffix = map[string]string{
	"m16int": "W", "m32int": "L", "m64int": "V", "m32fp": "F", "m64fp": "D", "m80fp": "X", "ST(i)": "D", "ST(0)": "D",
}

// x87Syntax is goSyntax for x87Family. Go spells out the top of the stack, which Intel implies.
func x87Syntax(name string, operands []string) (string, []string) {
	parts := x87Family.FindStringSubmatch(name)
	operation, pop := parts[1], parts[2]
	suffix := x87Suffix[operands[0]]
	switch {
	case operation == "ST":
		return "FMOV" + suffix + pop, []string{"ST(0)", operands[0]}
	case operation == "LD":
		operation = "MOV"
	}
	if len(operands) == 1 {
		operands = append(operands, "ST(0)")
	}
	return "F" + operation + suffix + pop, operands
}

func sizeSuffix(row *x86csv.Inst) string {
	switch {
	case strings.Contains(row.Encoding, "REX.W"):
		return "Q"
	case is16Bit(row):
		return "W"
	}
	return "L"
}

// is16Bit reports whether row needs the operand-size prefix, which the data leaves out.
func is16Bit(row *x86csv.Inst) bool {
	return row.HasTag("operand16") && !row.HasTag("operand32") && !row.HasTag("operand64")
}

// legacyForm translates the operands and the encoding of row to the table's notation.
func legacyForm(row *x86csv.Inst, mnemonic string, operands []string) form {
	var words []string
	if is16Bit(row) && !oneOf(mnemonic, "SGDT SIDT") {
		words = append(words, "66")
	}
	if row.HasTag("address32") {
		words = append(words, "67")
	}
	for _, word := range strings.Fields(row.Encoding) {
		// The operands say all that these do.
		word, _, _ = strings.Cut(word, "+")
		if !oneOf(word, "/r ib iw id io cb cd") {
			words = append(words, word)
		}
	}

	f := form{mnemonic: mnemonic, encoding: strings.Join(words, " ")}
	for _, operand := range operands {
		f.operands = append(f.operands, legacyOperand(row, operand))
	}
	return f
}

// legacyOperands translates the operands whose meaning does not depend on the instruction.
var legacyOperands = map[string]string{
	"r8": "reg=b", "r16": "reg=r", "r32": "reg=r", "r64": "reg=r",
	"r8op": "op=b", "r16op": "op=r", "r32op": "op=r", "r64op": "op=r",
	"rmr16": "rm=r", "rmr32": "rm=r", "rmr64": "rm=r",
	"r/m8": "rm=b/m", "r/m16": "rm=r/m", "r/m32": "rm=r/m", "r/m64": "rm=r/m",
	"r32/m8": "rm=r/m", "r32/m16": "rm=r/m", "r64/m16": "rm=r/m",
	"mm1": "reg=mm", "mm2": "rm=mm", "mm2/m32": "rm=mm/m", "mm2/m64": "rm=mm/m",
	"xmm1": "reg=x", "xmm2": "rm=x",
	"xmm2/m16": "rm=x/m", "xmm2/m32": "rm=x/m", "xmm2/m64": "rm=x/m", "xmm2/m128": "rm=x/m",
	"ST(i)": "op=f", "CR0-CR7": "reg=cr", "DR0-DR7": "reg=dr",

	"AL": "AL", "AX": "AX", "EAX": "AX", "RAX": "AX", "CL": "CL", "<XMM0>": "X0", "ST(0)": "F0",

	"1": "$1", "imm16": "$i16", "imm32": "$i32", "imm64": "$i64", "rel8": "rel8", "rel32": "rel32",
}

func legacyOperand(row *x86csv.Inst, operand string) string {
	if translated, ok := legacyOperands[operand]; ok {
		return translated
	}
	switch {
	case operand[0] == 'm':
		return "rm=m"
	case !strings.HasPrefix(operand, "imm8"):
		log.Fatalf("%s: unknown operand %s", row.Intel, operand)
	case row.IntelOpcode() == "EXTRACTPS":
		return "$u2"
	case strings.Contains(row.Encoding, "83 /"), strings.Contains(row.Encoding, "6B /r"):
		return "$s8" // the processor extends its sign
	case oneOf(row.IntelOpcode(), "ADC ADD AND CMP MOV OR SBB SUB TEST XOR"):
		return "$i8"
	}
	return "$ib"
}

// mentions returns 1 if an operand of f has the given text in it, and otherwise 0.
func mentions(f form, text string) int {
	return min(strings.Count(strings.Join(f.operands, " "), text), 1)
}

// immediateSize returns the number of bytes that follow the opcode and the address.
func immediateSize(f form) int {
	sizes := map[string]int{"$u2": 1, "$s8": 1, "$i8": 1, "$ib": 1, "rel8": 1, "$i16": 2, "$i32": 4, "rel32": 4, "$i64": 8}
	size := 0
	for _, operand := range f.operands {
		size += sizes[operand]
	}
	return size
}
