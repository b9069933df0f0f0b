; RUN: llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200 -mattr=+real-true16 -o - %s
;
; wrong-code/stack-slot-coloring/whole-wave-write
; LLVM 23.1.4: the same.
; LLVM 22.1.8: in f, from stack-slot-coloring,1 on: byte 0 of operand 3 is not what the input reads there, in lane 0
;   output:       bb.2: INLINEASM &"\3B use $0", 1, 1245193, killed $vgpr0
;   input:        bb.2: INLINEASM &"\3B use $0", 1, 1245193, %18
;   written by:   bb.2: $vgpr0 = SI_SPILL_V32_RESTORE %stack.17, $sgpr32, 0, implicit $exec
;   taken from:   bb.3: SI_SPILL_WWM_V32_SAVE killed $vgpr13, %stack.17, $sgpr32, 0, implicit $exec
;   taken from:   bb.3: $vgpr13 = SI_SPILL_S32_TO_VGPR killed $sgpr0, 0, killed $vgpr13(tied-def 0)
;   taken from:   bb.3: $sgpr0 = S_MOV_B32 $exec_lo
;   taken from:   bb.0: $exec_lo = S_MOV_B32_term killed $sgpr1
;   taken from:   bb.0: $sgpr1 = S_AND_B32 $sgpr0, killed $vcc_lo, implicit-def dead $scc
;   wanted from:  bb.0: %11:vgpr_32 = COPY $vgpr1
;   lane 0 ran:   bb.0 bb.3 (off) bb.4 (off) bb.5 (off) bb.6 (off) bb.1 bb.2
; A register or a slot is written while all lanes are on. The program has lane 0 off there, and that lane keeps another value in that place, which is destroyed.
; LLVM's verifiers accept it.
define i32 @f(i32 %v0, i32 %v2) "amdgpu-num-vgpr"="14" "amdgpu-num-sgpr"="64" {
entry:
  call void asm sideeffect "; busy", "~{v[0:1]},~{v[2:3]},~{v[4:5]},~{v[6:7]},~{v[8:9]},~{v[10:11]}"()
  %v8 = icmp slt i32 %v0, 22
  br i1 %v8, label %then11, label %else13
then11:
  call void asm sideeffect "; use $0", "v"(i32 %v2)
  br label %join12
else13:
  %v16 = call ptr asm sideeffect "; def $0", "=v"()
  %v17 = call i32 %v16(i32 %v0)
  br label %join12
join12:
  ret i32 zeroinitializer
}
