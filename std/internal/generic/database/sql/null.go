package sql

import "database/sql/driver"

type Null[T any] struct {
	V     T
	Valid bool
}

func (n *Null[T]) Scan(value any) (err error) {
	if value == nil {
		*n = Null[T]{}
	} else {
		n.Valid, err = scan(&n.V, value)
	}
	return err
}

func (n Null[T]) Value() (driver.Value, error) {
	if n.Valid {
		return driverValue(n.V)
	}
	return nil, nil
}
