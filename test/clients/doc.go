// Package clients tests what people use podsvc through, on a real cluster: the command line,
// podsvc check, the page in a browser, and the module for Hephy's controller. Run it with "make test-clients".
package clients
