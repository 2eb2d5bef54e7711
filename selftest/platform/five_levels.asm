; switch_to_five_levels(table), for launcher.c, which lies below 4 GiB as its stack does.
; CR4.LA57 changes only while paging is off, and that takes a trip through 32-bit mode.

OVMF_CODE32 equ 0x10
CR0_PG_BIT  equ 31
CR4_LA57    equ 1 << 12

global switch_to_five_levels:function
switch_to_five_levels:
    pushfq
    cli
    mov esi, cs
    lea rdx, [.back]
    lea rax, [.narrow]
    push OVMF_CODE32
    push rax
    retfq
bits 32
.narrow:
    mov eax, cr0
    btr eax, CR0_PG_BIT
    mov cr0, eax
    mov ecx, cr4
    or ecx, CR4_LA57
    mov cr4, ecx
    mov cr3, edi
    bts eax, CR0_PG_BIT
    mov cr0, eax
    push esi
    push edx
    retf
bits 64
.back:
    popfq
    ret
