// Textformat stresses string handling: expanding placeholders, changing case, escaping and wrapping.
package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const letter = `Dear ${name}, your order ${order} of <b>Crème Brûlée & Tea</b> left our ${warehouseCity} depot today.
It should reach you within ${days} days; quote "${trackingCode}" if it doesn't. Grüße from all of us at ${shopName}!`

func expand(text string, lookup func(string) string) string {
	var b strings.Builder
	for {
		before, rest, found := strings.Cut(text, "${")
		b.WriteString(before)
		if !found {
			return b.String()
		}
		var key string
		key, text, _ = strings.Cut(rest, "}")
		b.WriteString(lookup(key))
	}
}

func snakeCase(s string) string {
	out := make([]byte, 0, 32)
	for _, r := range s {
		if unicode.IsUpper(r) {
			out, r = append(out, '_'), unicode.ToLower(r)
		}
		out = utf8.AppendRune(out, r)
	}
	return string(out)
}

func escape(s string) string {
	var b strings.Builder
	for i := range len(s) {
		switch c := s[i]; c {
		case '<':
			b.WriteString("&lt;")
		case '>':
			b.WriteString("&gt;")
		case '&':
			b.WriteString("&amp;")
		case '"', '\'':
			b.WriteString("&#" + strconv.Itoa(int(c)) + ";")
		default:
			b.WriteByte(c)
		}
	}
	return b.String()
}

func wrap(text string, width int) (lines []string) {
	line, used := "", 0
	for word := range strings.FieldsSeq(text) {
		n := utf8.RuneCountInString(word)
		switch {
		case used == 0:
			line, used = word, n
		case used+1+n > width:
			lines, line, used = append(lines, line), word, n
		default:
			line, used = line+" "+word, used+1+n
		}
	}
	return append(lines, line)
}

func slug(s string) string {
	var runes []rune
	for _, r := range s {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			runes = append(runes, unicode.ToLower(r))
		} else if len(runes) > 0 && runes[len(runes)-1] != '-' {
			runes = append(runes, '-')
		}
	}
	return strings.TrimSuffix(string(runes), "-")
}

func main() {
	values := map[string]string{"name": "Zoë", "warehouse_city": "Kraków", "shop_name": "Leaf & Spoon"}
	sum := 0
	for i := range 700 * scale() {
		values["order"], values["days"] = strconv.Itoa(i), strconv.Itoa(i%9+1)
		values["tracking_code"] = strings.ToUpper(strconv.FormatInt(int64(i)*104729, 36))
		text := escape(expand(letter, func(key string) string { return values[snakeCase(key)] }))
		lines := wrap(text, 30+i%40)
		sum += len(lines)*len(text) + len(slug(lines[i%len(lines)]))
	}
	fmt.Println("textformat", sum)
}

// scale returns the amount of work to do, in percent.
func scale() int {
	if len(os.Args) < 2 {
		return 100
	}
	n, err := strconv.Atoi(os.Args[1])
	if err != nil || n < 0 {
		fmt.Fprintln(os.Stderr, "scale must be a non-negative integer")
		os.Exit(2)
	}
	return n
}
