// Spends its time in a function that has no frame, under one that has.
package main

//go:noinline
func leaf(sum int) int {
	for i := 0; i < 1000; i++ {
		sum = sum*31 + i
	}
	return sum
}

//go:noinline
func caller(sum int) int {
	return leaf(sum) + 1
}

func main() {
	sum := 0
	for i := 0; i < 50000; i++ {
		sum = caller(sum)
	}
}
