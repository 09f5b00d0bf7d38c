package load

import (
	"context"
	"io/fs"
)

// These load a program in one step.

func (c *Config) FS(ctx context.Context, fsys fs.FS, dir string) (*Program, error) {
	return checked(c.ReadFS(ctx, fsys, dir))
}

func (c *Config) Files(ctx context.Context, names ...string) (*Program, error) {
	t, err := FilesTarget(names)
	if err != nil {
		return nil, err
	}
	return c.Load(ctx, t)
}

func (c *Config) Dir(ctx context.Context, dir string) (*Program, error) {
	t, err := c.SoleTarget(ctx, dir)
	if err != nil {
		return nil, err
	}
	return c.Load(ctx, t)
}

func (t *Tests) Load(main []byte) (*Program, error) { return checked(t.Read(main)) }
