package main

import (
	"cmp"
	"fmt"
	"log"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/arch/x86/xeddata"
)

// A vectorForm is a VEX or EVEX form, while its variants are being gathered.
// XED describes the register, memory and rounding variants one by one.
type vectorForm struct {
	form
	rm       int      // the index of the ModRM.rm operand, or -1
	accepts  []string // what that operand may be
	features []string // the last words of an EVEX encoding
}

// vectorForms returns the forms that have a VEX or EVEX prefix.
func vectorForms(dir string) []form {
	db, err := xeddata.NewDatabase(dir)
	if err != nil {
		log.Fatal(err)
	}
	var gathered []*vectorForm
	byKey := map[string]*vectorForm{}
	err = xeddata.WalkInsts(dir, func(inst *xeddata.Inst) {
		pattern := xeddata.NewPatternSet(xeddata.ExpandStates(db, inst.Pattern))
		if pattern.Index("VEXVALID=1", "VEXVALID=2") < 0 || pattern.Is("MODE!=2") {
			return
		}
		if inst.HasAttribute("AMDONLY") || inst.RealOpcode == "N" {
			return
		}
		if strings.HasPrefix(inst.Iclass, "VSHA512") || inst.Iclass == "VPEXTRW_C5" {
			return // Go lacks these
		}
		variant := readVariant(db, inst, pattern)
		key := fmt.Sprint(variant.form)
		first := byKey[key]
		if first == nil {
			byKey[key] = variant
			gathered = append(gathered, variant)
			return
		}
		first.accepts = append(first.accepts, variant.accepts...)
		first.features = append(first.features, variant.features...)
	})
	if err != nil {
		log.Fatal(err)
	}

	// Where several forms fit, the toolchain takes VEX before EVEX, and a store before a load.
	slices.SortStableFunc(gathered, func(a, b *vectorForm) int {
		const prefix = len("VEX")
		return cmp.Or(cmp.Compare(b.encoding[:prefix], a.encoding[:prefix]), cmp.Compare(b.rm, a.rm))
	})
	var forms []form
	for _, v := range gathered {
		forms = append(forms, v.merged())
	}
	return forms
}

// merged returns the one form that stands for all the variants.
func (v *vectorForm) merged() form {
	f := v.form
	if v.rm >= 0 {
		// Memory comes last, as in "x/m".
		registers := slices.DeleteFunc(slices.Clone(v.accepts), func(kind string) bool { return kind == "m" })
		kinds := slices.Compact(registers)
		if slices.Contains(v.accepts, "m") {
			kinds = append(kinds, "m")
		}
		f.operands[v.rm] += strings.Join(kinds, "/")
	}
	slices.Sort(v.features)
	for _, feature := range slices.Compact(v.features) {
		f.encoding += " " + feature
	}
	return f
}

var (
	opcodeByte = regexp.MustCompile(`0x([0-9A-F]{2})`)
	digitField = regexp.MustCompile(`REG\[0b([01]{3})\]`)
	tupleType  = regexp.MustCompile(`ESIZE_(\d+)_BITS\(\) +NELEM_(\w+)\(\)`)
)

// readVariant translates one pattern of XED's.
func readVariant(db *xeddata.Database, inst *xeddata.Inst, pattern xeddata.PatternSet) *vectorForm {
	length := pattern.MatchOrDefault("128", "VL=1", "256", "VL=2", "512", "FIX_ROUND_LEN512()", "512")
	w := pattern.MatchOrDefault("W0", "REXW=1", "W1")
	words := []string{
		pattern.Match("VEXVALID=1", "VEX", "VEXVALID=2", "EVEX"),
		length,
		pattern.MatchOrDefault("NP", "VEX_PREFIX=1", "66", "VEX_PREFIX=2", "F2", "VEX_PREFIX=3", "F3"),
		pattern.Match("MAP=1", "0F", "MAP=2", "0F38", "MAP=3", "0F3A"),
		w,
	}

	v := &vectorForm{}
	v.mnemonic = inst.Iclass + goSuffix(inst.Iclass, length, w)
	v.encoding = strings.Join(words, ".") + " " + opcodeByte.FindStringSubmatch(inst.Pattern)[1]
	if digit := digitField.FindStringSubmatch(inst.Pattern); digit != nil {
		n, _ := strconv.ParseInt(digit[1], 2, 0)
		v.encoding += fmt.Sprint(" /", n)
	}
	v.readOperands(db, inst, pattern)

	for text, feature := range map[string]string{"ZEROSTR": "zero", "SAESTR": "sae", "ROUNDC": "round"} {
		if strings.Contains(inst.Operands, "TXT="+text) {
			v.features = append(v.features, feature)
		}
	}
	if tuple := tupleType.FindStringSubmatch(inst.Pattern); tuple != nil {
		elementBits, _ := strconv.Atoi(tuple[1])
		vectorBits, _ := strconv.Atoi(length)
		v.features = append(v.features, fmt.Sprint("N=", memoryBits(tuple[2], elementBits, vectorBits)/8))
		if strings.Contains(inst.Operands, "TXT=BCASTSTR") {
			v.features = append(v.features, fmt.Sprint("bcst=", elementBits/8))
		}
	}
	return v
}

// goSuffix returns what Go adds to a mnemonic whose operands do not tell its size.
func goSuffix(name, length, w string) string {
	byLength := map[string]string{"128": "X", "256": "Y", "512": "Z"}[length]
	byW := map[string]string{"W0": "L", "W1": "Q"}[w]
	switch {
	case oneOf(name, "VFPCLASSPD VFPCLASSPS"):
		return byLength
	case oneOf(name, "VCVTPD2DQ VCVTPD2PS VCVTPD2UDQ VCVTQQ2PS VCVTTPD2DQ VCVTTPD2UDQ VCVTUQQ2PS"):
		return strings.TrimSuffix(byLength, "Z")
	case oneOf(name, "VCVTSD2SI VCVTSS2SI VCVTTSD2SI VCVTTSS2SI"):
		return strings.TrimSuffix(byW, "L")
	case oneOf(name, "VCVTSD2USI VCVTSS2USI VCVTTSD2USI VCVTTSS2USI VCVTSI2SD VCVTSI2SS VCVTUSI2SD VCVTUSI2SS"),
		oneOf(name, "ANDN BEXTR BLSI BLSMSK BLSR BZHI MULX PDEP PEXT RORX SARX SHLX SHRX"):
		return byW
	}
	return ""
}

// memoryBits returns the size of a memory operand of the given tuple type.
// EVEX counts a displacement of one byte in units of that size.
func memoryBits(tuple string, element, vector int) int {
	switch tuple {
	case "FULL", "FULLMEM":
		return vector
	case "HALF", "HALFMEM":
		return vector / 2
	case "QUARTERMEM":
		return vector / 4
	case "EIGHTHMEM":
		return vector / 8
	case "TUPLE2":
		return element * 2
	case "TUPLE4":
		return element * 4
	case "TUPLE8":
		return element * 8
	case "MEM128", "TUPLE1_4X":
		return 128
	case "MOVDDUP":
		if vector == 128 {
			return element
		}
		return vector
	}
	return element
}

// registerOperand matches a register in XED's notation: its kind, and the field that holds its number.
var registerOperand = regexp.MustCompile(`^V?(GPR|XMM|YMM|ZMM|MASK)\d*_(R|N|B|SE)3?\(\)$`)

var (
	registerKinds  = map[string]string{"GPR": "r", "XMM": "x", "YMM": "y", "ZMM": "z", "MASK": "k"}
	registerFields = map[string]string{"R": "reg", "N": "v", "B": "rm", "SE": "is4"}
)

// readOperands sets the operands. That in ModRM.rm is left as "rm=", for merged to complete.
func (v *vectorForm) readOperands(db *xeddata.Database, inst *xeddata.Inst, pattern xeddata.PatternSet) {
	for _, text := range strings.Fields(inst.Operands) {
		operand, err := xeddata.NewOperand(db, text)
		if err != nil {
			log.Fatal(err)
		}
		if operand.Action == "" || !operand.IsVisible() {
			continue
		}
		translated := vectorOperand(operand, pattern)
		if kind, ok := strings.CutPrefix(translated, "rm="); ok {
			v.accepts = []string{kind}
			translated = "rm="
		}
		v.operands = append(v.operands, translated)
	}
	slices.Reverse(v.operands)
	v.rm = slices.Index(v.operands, "rm=")
}

func vectorOperand(operand *xeddata.Operand, pattern xeddata.PatternSet) string {
	switch {
	case operand.NameLHS() == "IMM0":
		return "$ib"
	case operand.NameLHS() == "MEM0":
		return pattern.MatchOrDefault("rm=m",
			"VMODRM_XMM()", "rm=vx", "UISA_VMODRM_XMM()", "rm=vx",
			"VMODRM_YMM()", "rm=vy", "UISA_VMODRM_YMM()", "rm=vy",
			"UISA_VMODRM_ZMM()", "rm=vz")
	case operand.NameRHS() == "MASK1()":
		return "mask?"
	case operand.NameRHS() == "MASKNOT0()":
		return "mask"
	}
	parts := registerOperand.FindStringSubmatch(operand.NameRHS())
	if parts == nil {
		log.Fatalf("unknown operand %s", operand.Name)
	}
	translated := registerFields[parts[2]] + "=" + registerKinds[parts[1]]
	if operand.Attributes["MULTISOURCE4"] {
		translated += "4"
	}
	return translated
}
