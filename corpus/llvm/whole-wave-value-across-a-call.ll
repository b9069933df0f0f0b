; RUN: llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -o - %s
;
; wrong-code/greedy/whole-wave-write
; LLVM 22.1.8: in f, from greedy,2 on: byte 0 of operand 3 is not what the input reads there, in lane 0
;   output:       bb.2: INLINEASM &"\3B use $0", 1, 1245193, $vgpr0
;   input:        bb.2: INLINEASM &"\3B use $0", 1, 1245193, %25
;   written by:   bb.1: INLINEASM &"\3B def $0", 1, 1245194, def $vgpr0
;   missed by:    bb.1: early-clobber $vgpr0 = V_MOV_B32_e32 $vgpr1, implicit $exec
;   wanted from:  bb.1: INLINEASM &"\3B def $0", 1, 1245194, def %17:vgpr_32
;   lane 0 ran:   bb.0 bb.1 bb.1 bb.1 bb.2
; A register or a slot is written while all lanes are on. The program has lane 0 off there, and that lane keeps another value in that place, which is destroyed.
; LLVM's verifiers accept it.
declare i32 @ext(i32)
define amdgpu_kernel void @f() "amdgpu-num-vgpr"="8" {
entry:
  br label %loop6
loop6:
  %v17 = call i32 asm sideeffect "; def $0", "=v"()
  %v18 = call i32 @ext(i32 zeroinitializer)
  %v21 = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %v17)
  %v28 = icmp ne i32 %v21, 0
  br i1 %v28, label %loop6, label %loop69
loop69:
  call void asm sideeffect "; use $0", "v"(i32 %v21)
  ret void
}
