; Loops whose events are known. Those that need memory use the stack.

%include "pmu/core/workload.inc"

CACHE_LINE equ 64
STRING_BYTES equ 32
MSR_EFER equ 0xC0000080

;                   instr branch taken cond  ret  load store special
WORKLOAD spin,        1,    1,    1,    1,    0,    0,    0,    0
    mov rcx, rdi
.pass:
    loop .pass
    ret

WORKLOAD plain,       5,    1,    1,    1,    0,    0,    0,    0
.pass:
    add rax, 3
    xor rdx, rax
    lea rcx, [rax + rdx]
    NEXT_PASS
    ret

WORKLOAD branches,    8,    6,    5,    3,    1,    1,    1,    0
.pass:
    call .leaf                  ; taken, and a store
    jmp .compare                ; taken
.leaf:
    ret                         ; taken, and a load
.compare:
    xor eax, eax
    jnz .leaf                   ; conditional, not taken
    jz .join                    ; conditional, taken
    ud2
.join:
    NEXT_PASS
    ret

; Each division waits for the one before it.
WORKLOAD divide,      5,    1,    1,    1,    0,    0,    0,    1
    mov ecx, 7
    mov eax, 1
.pass:
    bts rax, 62
    xor edx, edx
    div rcx
    NEXT_PASS
    ret

; The branch follows a random bit, seeded afresh so that no predictor can learn it. Both ways
; have the same counts but for `taken`, which here is the least.
WORKLOAD erratic,     8,    3,    2,    2,    0,    0,    0,    1
    rdtsc
    mov rcx, 6364136223846793005 ; Knuth's MMIX multiplier
.pass:
    imul rax, rcx
    inc rax
    test rax, rax
    js .other_way
    nop
    jmp .join
.other_way:
    nop
    jmp .join
.join:
    NEXT_PASS
    ret

WORKLOAD memory,      7,    1,    1,    1,    0,    3,    2,    0
    sub rsp, CACHE_LINE
.pass:
    mov rax, [rsp]
    mov rcx, [rsp + 8]
    mov rdx, [rsp + 16]
    mov [rsp + 24], rax
    mov [rsp + 32], rcx
    NEXT_PASS
    add rsp, CACHE_LINE
    ret

WORKLOAD prefetch,    3,    1,    1,    1,    0,    0,    0,    1
.pass:
    prefetcht0 [rsi]
    NEXT_PASS
    ret

WORKLOAD clflush,     5,    1,    1,    1,    0,    1,    0,    1
.pass:
    clflush [rsi]
    mfence
    mov rax, [rsi]
    NEXT_PASS
    ret

WORKLOAD cpuid,       4,    1,    1,    1,    0,    0,    0,    1
    push rbx
.pass:
    xor eax, eax
    cpuid
    NEXT_PASS
    pop rbx
    ret

WORKLOAD rdmsr,       3,    1,    1,    1,    0,    0,    0,    1
    mov ecx, MSR_EFER
.pass:
    rdmsr
    NEXT_PASS
    ret

WORKLOAD rep_string,  5,    1,    1,    1,    0,    0,    1,    1
    sub rsp, STRING_BYTES
    mov rdx, rdi
.pass:
    mov rdi, rsp
    mov ecx, STRING_BYTES
    rep stosb
    dec rdx
    jnz .pass
    add rsp, STRING_BYTES
    ret

WORKLOAD locked,      3,    1,    1,    1,    0,    1,    1,    1
    push rax
.pass:
    lock inc qword [rsp]
    NEXT_PASS
    pop rax
    ret

; `special` is the far transfer, which the branch counts leave out.
WORKLOAD iret,        8,    1,    1,    1,    0,    5,    5,    1
    mov rax, rsp
    mov ecx, ss
    mov edx, cs
    lea r8, [.landing]
.pass:
    push rcx
    push rax
    pushfq
    push rdx
    push r8
    iretq
.landing:
    NEXT_PASS
    ret

; Four independent additions of eight floats: more in one cycle than a lone counter can add.
WORKLOAD flops,       6,    1,    1,    1,    0,    0,    0,    32
    vzeroall
.pass:
    vaddps ymm1, ymm0, ymm0
    vaddps ymm2, ymm0, ymm0
    vaddps ymm3, ymm0, ymm0
    vaddps ymm4, ymm0, ymm0
    NEXT_PASS
    vzeroupper
    ret
