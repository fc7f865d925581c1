package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// mainWorks go into the chart, in this order.
var mainWorks = []string{
	"GET 100 B, lines, 1 partition", "PUT 100 B, lines, 1 partition",
	"GET Avro orders", "GET Protobuf orders",
	jsonWatch, databaseUpsert, x12Work, copybookWork,
}

func printHeading() {
	fmt.Println("| Work | Messages | Tool | Time | CPU time | Peak memory | Our speed | Our CPU time |")
	fmt.Println("|---|--:|---|--:|--:|--:|--:|--:|")
}

func (res result) printRows() {
	ours := res.Rows[0]
	for i, r := range res.Rows {
		title, ratios := res.Name+" | "+grouped(res.Messages), "|"
		if i > 0 {
			title, ratios = "|", fmt.Sprintf("%.1f× | %s", res.rate(ours)/res.rate(r), ours.cpuShareOf(r))
		}
		fmt.Printf("| %s | %s | %s | %s | %d MB | %s |\n", title, r.Tool, duration(res.time(r)), duration(r.CPU), r.MemoryKiB*1024/1e6, ratios)
	}
}

func (r row) cpuShareOf(peer row) string {
	return fmt.Sprintf("%.1f%%", 100*r.CPU.Seconds()/peer.CPU.Seconds())
}

// headlines returns the main works, with the fastest peer first after ours.
func (all results) headlines() (chosen results) {
	for _, name := range mainWorks {
		i := slices.IndexFunc(all, func(res result) bool { return res.Name == name })
		if i < 0 {
			continue
		}
		res := all[i]
		res.Rows = slices.Clone(res.Rows)
		slices.SortFunc(res.Rows[1:], func(a, b row) int { return cmp.Compare(res.rate(b), res.rate(a)) })
		chosen = append(chosen, res)
	}
	return chosen
}

func duration(d time.Duration) string {
	if d < 100*time.Millisecond {
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

func grouped(n int) string { return message.NewPrinter(language.English).Sprint(n) }

// rounded keeps three digits, since the rest is noise.
func rounded(rate float64) string {
	return grouped(int(must(strconv.ParseFloat(strconv.FormatFloat(rate, 'g', 3, 64), 64))))
}
