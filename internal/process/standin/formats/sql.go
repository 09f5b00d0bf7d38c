// Package formats has the stand-ins for the packages that std/formats grants.
package formats

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"maps"
	"slices"

	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/process/standin"
)

func init() { standin.OnLoad(registerSQL) }

func registerSQL() {
	standin.Register(guard.Funcs{
		"database/sql.Register": drivers.Bind(func(s *driverSet) any { return s.register }),
		"database/sql.Drivers":  drivers.Bind(func(s *driverSet) any { return s.names }),
		"database/sql.Open":     drivers.Bind(func(s *driverSet) any { return s.open }),
		"database/sql.OpenDB":   standin.Opener(standin.Closers, sql.OpenDB),
	})
}

// A driverSet has the SQL drivers that an instance has registered.
type driverSet struct {
	instance *guard.Instance
	own      standin.Registry[string, driver.Driver]
}

var drivers = guard.NewLocal(func(in *guard.Instance) *driverSet { return &driverSet{instance: in} })

func (s *driverSet) register(name string, d driver.Driver) {
	if d == nil {
		panic("sql: Register driver is nil")
	}
	if !s.own.Add(name, d) {
		panic("sql: Register called twice for driver " + name)
	}
}

func (s *driverSet) names() []string {
	names := slices.AppendSeq(sql.Drivers(), maps.Keys(s.own.Entries()))
	slices.Sort(names)
	return slices.Compact(names)
}

// open returns a database that is closed with the instance. Until then it has a goroutine, and connections.
func (s *driverSet) open(name, source string) (*sql.DB, error) {
	db, err := s.openUnowned(name, source)
	standin.Closers.Own(s.instance, db)
	return db, err
}

func (s *driverSet) openUnowned(name, source string) (*sql.DB, error) {
	d, ok := s.own.Get(name)
	if !ok {
		return sql.Open(name, source)
	}
	modern, ok := d.(driver.DriverContext)
	if !ok {
		return sql.OpenDB(plainConnector{d, source}), nil
	}
	connector, err := modern.OpenConnector(source)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

// A plainConnector is the connector of a driver that makes none itself.
type plainConnector struct {
	driver driver.Driver
	source string
}

func (c plainConnector) Connect(context.Context) (driver.Conn, error) { return c.driver.Open(c.source) }
func (c plainConnector) Driver() driver.Driver                        { return c.driver }
