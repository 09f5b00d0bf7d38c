//go:build early

package main

import _ "example.com/host/early"
