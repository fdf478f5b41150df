package series

import (
	"math"
	"slices"
	"strings"
)

// quantitySuffixes are those of Kubernetes, as in 500m and 512Mi. K is not one, but
// people and Grafana write it beside them.
var quantitySuffixes = map[string]float64{
	"n": 1e-9, "u": 1e-6, "m": 1e-3, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15, "E": 1e18,
	"Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30, "Ti": 1 << 40, "Pi": 1 << 50, "Ei": 1 << 60,
}

// quantitySuffix returns the suffix of a cell that is shaped like a quantity, or "".
func quantitySuffix(cell string) string {
	end := len(cell)
	for end > 0 && isLetter(cell[end-1]) {
		end--
	}
	if end == 0 || end == len(cell) || quantitySuffixes[cell[end:]] == 0 || !isDigit(cell[end-1]) || !isNumber(cell[:end]) {
		return ""
	}
	return cell[end:]
}

// cutQuantity is cutUnit for a column of quantities.
func cutQuantity(cell string) (string, unit) {
	suffix := quantitySuffix(cell)
	if suffix == "" {
		return cutUnit(cell)
	}
	return strings.TrimSuffix(cell, suffix), unit{scale: quantitySuffixes[suffix]}
}

var (
	resourceName = pattern(`\b(v?cpus?|cores?|millicores|mem|memory|bytes|storage|disk|rss|ram|allocatable)\b`)
	// Under an otherSuffixName, 5m is a time or a length, and 5G is a name.
	otherSuffixName = pattern(`\b(age|(up|down|run|life)?time|duration|interval|window|period|timeout|wait|latency|delay|elapsed|ago|last|ttl|every|step|` +
		`minutes?|distance|height|altitude|elevation|depth|length|width|range|radius|met(er|re)s?|` +
		`speed|type|rat|tech|technology|generation|band|plan|tier|class)\b`)
)

// A suffixCensus is what the first cells of a column end in.
type suffixCensus struct {
	suffixes []string // distinct
	example  int      // a row that has one
	plain    bool     // some number other than 0 has none
	other    int      // cells that are neither
	cells    int
}

func (s *sheet) censusOf(c int) suffixCensus {
	var n suffixCensus
	// Quantities may begin late, after many rows of whole cores.
	for r := range s.rows() {
		cell := s.cell(r, c)
		if n.cells >= sampleRows && (n.suffixes != nil || 2*n.other > n.cells) {
			break
		}
		if n.cells >= sampleRows && (cell == "" || isDigit(cell[len(cell)-1])) || missing(cell) {
			continue
		}
		n.cells++
		suffix := quantitySuffix(cell)
		switch {
		case suffix == "" && isDigit(cell[len(cell)-1]) && isNumber(cell):
			n.plain = n.plain || looseNumber(cell) != 0
		case suffix == "":
			n.other++
		case !slices.Contains(n.suffixes, suffix):
			n.suffixes = append(n.suffixes, suffix)
			n.example = r
		}
	}
	return n
}

// unmistakable reports whether only Kubernetes writes a suffix.
func unmistakable(suffix string) bool { return len(suffix) == 2 || suffix == "n" || suffix == "u" }

// telling reports whether the cells alone show that they are quantities: minutes and
// metres come with no other suffix of these, and with no plain numbers.
func (n suffixCensus) telling() bool {
	return len(n.suffixes) > 1 || n.plain || slices.ContainsFunc(n.suffixes, unmistakable)
}

// findQuantities marks the columns of Kubernetes quantities. One whose cells all
// end in m or M may be minutes or metres, so its name or another column must tell.
// If none does, it stays text, and s.doubt says why.
func (s *sheet) findQuantities() {
	if s.table.format1 {
		return
	}
	var doubtful, examples []int
	fromKubernetes := false
	for c := range s.names {
		name := words(s.names[c])
		if otherSuffixName().MatchString(name) && (s.options.Units == "" || !s.asked(c)) && !resourceName().MatchString(name) {
			continue
		}
		if s.isTag(c) {
			continue
		}
		n := s.censusOf(c)
		if n.suffixes == nil || 2*n.other > n.cells {
			continue
		}
		isLabel := thingName().MatchString(name) || idName().MatchString(name)
		switch {
		case isLabel && !n.plain:
		case n.telling(), resourceName().MatchString(name), s.options.Units != "":
			s.quantities[c] = true
			fromKubernetes = fromKubernetes || slices.ContainsFunc(n.suffixes, func(suffix string) bool { return suffix != "K" && suffix != "k" })
		case n.suffixes[0] != "K" && n.suffixes[0] != "k": // which are thousands anywhere
			doubtful = append(doubtful, c)
			examples = append(examples, n.example)
		}
	}
	for i, c := range doubtful {
		suffix := quantitySuffix(s.cell(examples[i], c))
		if fromKubernetes && (suffix == "m" || suffix == "M") {
			s.quantities[c] = true
		} else if s.doubt == nil || s.asked(c) {
			s.doubt = s.cellError(examples[i], c, "may be a Kubernetes quantity, or may be minutes, metres or a name; if it is a quantity, give --units kubernetes")
			s.doubtAsked = s.asked(c)
		}
	}
}

// checkThousandths refuses a column of quantities in which m may as well be millions:
// one that has 1.2m beside 950k or 950000, and no suffix that only Kubernetes writes.
func (s *sheet) checkThousandths(c int, values []float64) error {
	if !s.quantities[c] || s.options.Units != "" {
		return nil
	}
	small := -1
	large := -1
	for r, v := range values {
		suffix := quantitySuffix(s.cell(r, c))
		switch {
		case unmistakable(suffix):
			return nil
		case suffix == "m" && v != 0 && math.Abs(v) < 1 && small < 0:
			small = r
		case math.Abs(v) >= quantitySuffixes["k"] && large < 0:
			large = r
		}
	}
	if small < 0 || large < 0 {
		return nil
	}
	return s.cellError(small, c, "may be millions or thousandths, beside %s on line %d; write M for millions, or give --units kubernetes for thousandths",
		quote(s.cell(large, c)), s.lines[large])
}

// cutter returns the function that splits a column's cells into number and unit.
func (s *sheet) cutter(c int) func(string) (string, unit) {
	if s.quantities[c] {
		return cutQuantity
	}
	return cutUnit
}
