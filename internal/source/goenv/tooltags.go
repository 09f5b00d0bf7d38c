package goenv

import (
	"fmt"
	"go/build"
	"runtime"
	"slices"
	"strings"
)

// toolTags starts as what go/build makes of the process's environment.
var toolTags = build.Default.ToolTags

// ToolTags returns the build tags for the level of the processor and for experiments,
// such as amd64.v3 and goexperiment.jsonv2. The caller must not change them.
func ToolTags() []string { return toolTags }

// SetToolTags makes [ToolTags] follow e, and so the file of "go env -w", which go/build
// does not read. The command calls it before it loads anything; a host never does.
func (e Env) SetToolTags() { toolTags = e.applyToolSettings(build.Default.ToolTags, runtime.GOARCH) }

// applyToolSettings returns a copy of tags with the changes that e asks for. The rules
// are those of internal/buildcfg. A level that is not valid changes nothing.
func (e Env) applyToolSettings(tags []string, arch string) []string {
	tags = slices.Clone(tags)
	if levels := e.levelTags(arch); levels != nil {
		tags = slices.DeleteFunc(tags, func(tag string) bool { return strings.HasPrefix(tag, arch+".") })
		tags = append(tags, levels...)
	}
	for word := range strings.SplitSeq(e.GOEXPERIMENT, ",") {
		tags = applyExperiment(tags, word)
	}
	return tags
}

// levelTags returns a tag for each level of the processor up to the one that e names.
func (e Env) levelTags(arch string) []string {
	switch arch {
	case "amd64":
		return levelsUpTo("amd64.v", 1, 4, "amd64."+e.GOAMD64)
	case "arm64":
		level, _, _ := strings.Cut(e.GOARM64, ",") // options such as ",lse" set no tag
		v9 := levelsUpTo("arm64.v9.", 0, 5, "arm64."+level)
		if v9 == nil {
			return levelsUpTo("arm64.v8.", 0, 9, "arm64."+level)
		}
		// Version 9.x includes 8.(x+5), as far as that exists.
		minor := len(v9) - 1
		included := fmt.Sprint("arm64.v8.", min(minor+5, 9))
		return append(v9, levelsUpTo("arm64.v8.", 0, 9, included)...)
	}
	return nil
}

// levelsUpTo returns the numbered tags from the first up to top, or nil if top is none of them.
func levelsUpTo(prefix string, first, last int, top string) []string {
	var tags []string
	for n := first; n <= last; n++ {
		tag := fmt.Sprint(prefix, n)
		tags = append(tags, tag)
		if tag == top {
			return tags
		}
	}
	return nil
}

// applyExperiment applies one word of GOEXPERIMENT: "name", "noname" or "none".
func applyExperiment(tags []string, word string) []string {
	const prefix = "goexperiment."
	name, off := strings.CutPrefix(word, "no")

	// The register ABI cannot be turned off on the processors that Graft supports.
	tags = slices.DeleteFunc(tags, func(tag string) bool {
		named := tag == prefix+name || word == "none" && strings.HasPrefix(tag, prefix)
		return named && !strings.HasPrefix(tag, prefix+"regabi")
	})
	if off || name == "" || strings.HasPrefix(name, "regabi") {
		return tags
	}
	return append(tags, prefix+name)
}
