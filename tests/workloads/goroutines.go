// Writes one byte from each of ten goroutines, through frames of every size.
package main

import (
	"os"
	"sync"
)

//go:noinline
func small(bytes []byte) {
	os.Stdout.Write(bytes[:1])
}

//go:noinline
func medium(index int) {
	var room [1000]byte
	room[index] = 'a'
	small([]byte{room[0]})
}

//go:noinline
func large(index int) {
	var room [9000]byte
	room[index] = 1
	medium(int(room[1]))
}

func main() {
	var all sync.WaitGroup
	for i := 0; i < 10; i++ {
		all.Add(1)
		go func() {
			large(0)
			all.Done()
		}()
	}
	all.Wait()
}
