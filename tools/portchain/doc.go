// Package portchain tests that the chain of ports which archtests/matrix.toml
// declares is the one that a loop is really given. The test lives here because
// archtests imports none of the product.
package portchain
