# The least that passes for Go's table of functions, as a seed for fuzzing. For x86-64.
        .section .go.buildinfo, "aw"
        .byte 0
        .text
code:   ret
        .section .data.rel.ro, "aw"
table:  .long 0xfffffff1
        .byte 0, 0, 1, 8
        .quad 1, 0, code, names - table, 0, 0, 0, index - table
names:  .asciz "main.go"
index:  .long 0, details - index, 1, 0
details: .long 0, 0
        .section .note.GNU-stack, ""
