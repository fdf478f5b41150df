// Package python gives the programs the one file of the Python package that they
// run themselves. The rest of this folder is installed with pip.
package python

import _ "embed" // for the adapter

// Adapter is the program that plays any Gymnasium environment.
//
//go:embed troupe/adapter.py
var Adapter string
