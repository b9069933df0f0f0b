; RUN: llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908 -verify-machineinstrs -verify-coalescing -verify-regalloc -o - %s
;
; verifier/amdgpu-pre-ra-optimizations/live-interval
; LLVM 23.1.4: the same.
; LLVM 22.1.8: LLVM's verifier objects to the work of amdgpu-pre-ra-optimizations: No live segment at use
;   *** Bad machine code: No live segment at use ***
;   - function:    f
;   - instruction: 80B	%13:agpr_32 = COPY %15:vgpr_32
;   - operand 1:   %15:vgpr_32
;   - liverange:   [16r,32r:0) 0@16r
; With the verifiers off, in f, from virtregrewriter,2 on: a register is read after a `killed`, a `dead` or an implicit def has given it up: byte 0 of operand 5 is undefined, where the input has a value, in lane 0
;   output:       bb.1: INLINEASM &"\3B def $0 from $1", 1, 1638410, def dead $agpr1, 2147483657, killed $agpr1(tied-def 3)
;   input:        bb.1: INLINEASM &"\3B def $0 from $1", 1, 1638410, def %13:agpr_32, 2147483657, %14(tied-def 3)
;   written by:   bb.1: $agpr1 = COPY $vgpr0
;   taken from:   bb.0: $agpr0 = V_ACCVGPR_WRITE_B32_e64 killed $vgpr0, implicit $exec
;   wanted from:  bb.0: %15:vgpr_32 = V_MOV_B32_e32 12342, implicit $exec
;   lane 0 ran:   bb.0 bb.1
define amdgpu_kernel void @f() {
entry:
  br label %loop14
loop14:
  %v61 = call i32 asm sideeffect "; def $0 from $1", "=a,0"(i32 12342)
  br label %loop14
}
