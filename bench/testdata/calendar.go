// Calendar turns Unix times into dates and sums their decimal digits: division by constants.
package main

import "fmt"

type date struct{ year, month, day, hour, minute int64 }

// dateOf counts in eras of 400 years that start on the first of March.
func dateOf(seconds int64) date {
	days, clock := seconds/86400+719468, seconds%86400
	era, inEra := days/146097, days%146097
	year := (inEra - inEra/1460 + inEra/36524 - inEra/146096) / 365
	inYear := inEra - (365*year + year/4 - year/100)
	month := (5*inYear + 2) / 153
	return date{
		year: era*400 + year + month/10, month: (month+2)%12 + 1, day: inYear - (153*month+2)/5 + 1,
		hour: clock / 3600, minute: clock / 60 % 60,
	}
}

func digitSum(n int64) (sum int64) {
	for ; n > 0; n /= 10 {
		sum += n % 10
	}
	return sum
}

func main() {
	var total int64
	for t := int64(0); t < 4e9; t += 331 {
		d := dateOf(t)
		total += digitSum(d.year*10000+d.month*100+d.day) + d.hour ^ d.minute
	}
	fmt.Println(total, dateOf(1e9))
}
