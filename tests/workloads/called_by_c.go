// Writes from Go code that C calls.
package main

/*
void save(void);
static __attribute__((noinline)) void through_c(void)
{
	save();
	__asm__ volatile("");
}
*/
import "C"

import "os"

//export save
func save() { os.Stdout.WriteString("saved\n") }

func main() { C.through_c() }
