// As mistakes.py.
package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
)

const rows = 400

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func times(isWrong bool) int {
	if isWrong {
		return rows
	}
	return 1
}

func writeReport(isWrong bool) {
	file := must(os.Create("report.txt"))
	buffered := bufio.NewWriter(file)
	var report io.Writer = buffered
	if isWrong {
		report = file
	}
	for row := 0; row < rows*2; row++ {
		fmt.Fprintln(report, "row", row)
	}
	buffered.Flush()
}

func loadSettings() []byte {
	return must(os.ReadFile("settings.txt"))
}

func saveRows(isWrong bool) {
	file := must(os.Create("rows.txt"))
	table := bufio.NewWriter(file)
	for row := 0; row < rows/10; row++ {
		fmt.Fprintln(table, "row", row)
		if isWrong || row == rows/10-1 {
			table.Flush()
			file.Sync()
		}
	}
}

func fetchOrders(port string, isWrong bool) {
	server := must(net.Dial("tcp", "127.0.0.1:"+port))
	answers := bufio.NewReader(server)
	for n := 0; n < times(isWrong); n++ {
		fmt.Fprintln(server, strings.Repeat("order", rows/times(isWrong)))
		must(answers.ReadString('\n'))
	}
}

func main() {
	mistakes := map[string]bool{}
	for _, each := range os.Args {
		mistakes[each] = true
	}
	writeReport(mistakes["unbuffered"])
	for request := 0; request < times(mistakes["reread"]); request++ {
		loadSettings()
	}
	saveRows(mistakes["sync"])
	fetchOrders(os.Args[1], mistakes["n+1"])
}
