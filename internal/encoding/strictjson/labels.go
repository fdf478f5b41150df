package strictjson

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/troupe/troupe/internal/base/suggest"
)

// Labelled lets the struct that embeds it have labels: fields that only describe it,
// and are passed over. Any other unknown field may be a limit, and is refused.
//
// The name decides, and not the value, since "host": "n3" is text too. A label's name
// is one for describing, or is marked as a comment. A null says nothing under any name.
type Labelled struct{}

func (Labelled) takesLabels() {}

type labelled interface{ takesLabels() }

// Both match a name in lower case, without separators.
var (
	// A plainLabel has a single value, or a list of them.
	plainLabel = regexp.MustCompile(`^(?:(?:request|chain|sfc|vnf|nf|function|flow|pair|service|app|application|` +
		`tenant|owner|customer|user|project|team|slice|display|short|long)?` +
		`(?:name|id|uuid|uid|type|kind|title|description|desc|summary|category|class|role)|` +
		`service|app|application|function|tenant|owner|customer|user|project|team|slice|author|contact|email|ticket|url|` +
		`vendor|version|image|protocol|colou?r|index|timestamp|date|(?:created|updated|modified)(?:at|on|by)?)$`)
	// An openLabel may hold anything.
	openLabel = regexp.MustCompile(`^(?:labels?|tags?|annotations?|meta|metadata|comments?|notes?|remarks?)$`)

	separators     = strings.NewReplacer("_", "", "-", "", " ", "")
	commentMarkers = []string{"_", "#", "//", "$", "x-"}
)

func isLabel(key string, value jsontext.Value) bool {
	key = strings.ToLower(key)
	if slices.ContainsFunc(commentMarkers, func(marker string) bool { return strings.HasPrefix(key, marker) }) {
		return true
	}
	key = separators.Replace(key)
	return value.Kind() == 'n' || openLabel.MatchString(key) || plainLabel.MatchString(key) && !hasObject(value)
}

func hasObject(value jsontext.Value) bool {
	if value.Kind() != '[' {
		return value.Kind() == '{'
	}
	items := jsontext.NewDecoder(strings.NewReader(string(value)))
	for {
		token, err := items.ReadToken()
		if err != nil || token.Kind() == '{' {
			return err == nil
		}
	}
}

// A stranger is a field of a Labelled struct that is neither its own nor a label.
type stranger struct {
	path   string // from the top
	key    string
	fields []field // of its struct
	given  []bool  // by field; complete once the struct has been read
}

// maxStrangers bounds a message.
const maxStrangers = 8

// pathOf turns "/vnfs/0/host" into "vnfs[0].host".
func pathOf(pointer jsontext.Pointer) string {
	var path strings.Builder
	for token := range pointer.Tokens() {
		_, err := strconv.Atoi(token)
		switch {
		case path.Len() == 0:
			path.WriteString(token)
		case err == nil:
			path.WriteString("[" + token + "]")
		default:
			path.WriteString("." + token)
		}
	}
	return path.String()
}

// meant returns the field, of those left out, for which the stranger looks like a slip.
func (s stranger) meant() (string, bool) {
	var absent []string
	for i, f := range s.fields {
		if !s.given[i] {
			absent = append(absent, f.name)
		}
	}
	return suggest.Closest(s.key, absent)
}

// refuse names all the strangers, so that one error tells all that there is to mend.
func refuse(strangers []stranger) *Error {
	first := strangers[0]
	fault := "is unknown; the fields are " + strings.Join(names(first.fields), ", ") +
		`. It may be a limit, which would not be kept: remove it, or put it under "labels" if it only describes`
	near, isSlip := first.meant()
	if isSlip {
		fault = fmt.Sprintf("is unknown; did you mean %q?", near)
	}
	var others []string
	for _, s := range strangers[1:] {
		other := fmt.Sprintf("%.200q", s.path)
		near, isSlip := s.meant()
		if isSlip {
			other += fmt.Sprintf(" (did you mean %q?)", near)
		}
		others = append(others, other)
	}
	if others != nil {
		if !isSlip {
			fault += "."
		}
		fault += " Also unknown: " + strings.Join(others, ", ")
	}
	return &Error{Field: first.path, Fault: fault}
}

// Handwritten decodes the lines of a file that a person may have typed. It takes
// known fields in any case of letters, and a number in quotes.
type Handwritten struct {
	// Forgiving passes over the fields that a Labelled struct would refuse. It is
	// for the input of a run that an earlier release accepted.
	Forgiving bool

	forgiven string // the first such field
}

// Decode is like the package's.
func (h *Handwritten) Decode(text []byte, pointer any) error {
	strangers, err := read(text, pointer, handwritten)
	if len(strangers) > 0 && !h.Forgiving {
		return refuse(strangers)
	}
	if len(strangers) > 0 && h.forgiven == "" {
		h.forgiven = strangers[0].path
	}
	return err
}

// Notes says what was forgiven in a file, if anything was.
func (h *Handwritten) Notes(file string) []string {
	if h.forgiven == "" {
		return nil
	}
	return []string{fmt.Sprintf("%s: unknown fields, such as %.200q, are passed over, as the release that made this run did; a new run refuses them", file, h.forgiven)}
}
