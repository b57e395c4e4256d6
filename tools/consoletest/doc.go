// Package consoletest drives the web console of the built command in Chromium,
// by keyboard. Without chromium on PATH its tests are skipped.
//
// If CONSOLE_SCREENSHOTS names a folder, the tests save pictures of the pages there.
package consoletest
