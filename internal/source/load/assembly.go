package load

import (
	"fmt"
	"path/filepath"
	"strings"
)

// An AssemblyFile is a .s file that the build constraints admit.
type AssemblyFile struct{ Name, Text string }

// portableTags are the build tags by which libraries leave their assembly out.
// They are set only where there is no assembler.
func (c *Config) portableTags() []string {
	if c.Assembly {
		return nil
	}
	return []string{"purego", "noasm"}
}

// noteAssembly passes the unit's .s files on, or else says why not. Without them
// the package is still good for a program that reaches none of its assembly.
func (c checker) noteAssembly() {
	if c.assembly == nil {
		return
	}
	if c.cfg.Assembly {
		for _, s := range c.assembly {
			c.Assembly = append(c.Assembly, AssemblyFile{Name: filepath.ToSlash(s.name), Text: string(s.text)})
		}
		c.ReadHeader = c.readHeader
		return
	}
	names := make([]string, len(c.assembly))
	for i, s := range c.assembly {
		names[i] = filepath.Base(s.name)
	}
	const format = "%s, and assembly was not granted: it needs Config.Unsafe and an import of package asm%s"
	c.SkippedAssembly = fmt.Sprintf(format, strings.Join(names, " or "), c.importChain())
}

// readHeader reads a file that assembly includes. Even from another header, the
// name counts from the package's directory.
func (c checker) readHeader(name string) (path, text string, err error) {
	path = filepath.FromSlash(name)
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.Dir, path)
	}
	content, err := c.tree.ReadText(path)
	c.inputs.add(headerFile, name, content, err)
	return filepath.ToSlash(path), string(content), err
}
