; RUN: llc-22 -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100 -mattr=+real-true16 -o - %s
;
; wrong-code/si-pre-allocate-wwm-regs/clobbered-by-call
; LLVM 23.1.4: the same.
; LLVM 22.1.8: in f, from si-pre-allocate-wwm-regs on: byte 0 of operand 4 is undefined, where the input has a value, in lane 0
;   output:       bb.2: dead $sgpr30_sgpr31 = SI_CALL killed $sgpr0_sgpr1, 0, clobbers(...), implicit $vgpr0, implicit-def $vgpr0
;   input:        bb.2: dead $sgpr30_sgpr31 = SI_CALL %8, 0, clobbers(...), implicit $vgpr0, implicit-def $vgpr0
;   written by:   bb.2: $vgpr0 = COPY $vgpr1
;   taken from:   bb.2: dead $sgpr30_sgpr31 = SI_CALL killed $sgpr0_sgpr1, 0, clobbers(...), implicit $vgpr0, implicit-def $vgpr0
;   wanted from:  bb.0: %17:vgpr_32 = V_MOV_B32_e32 1, implicit $exec
;   lane 0 ran:   bb.0 bb.1 bb.2 bb.1 bb.2
; A value stays across a call in a register that the callee may overwrite.
; LLVM's verifiers accept it.
define amdgpu_ps void @f() {
entry:
  %v4 = call ptr asm sideeffect "; def $0", "=v"()
  %v5 = call amdgpu_gfx i32 %v4(i32 1)
  %v7 = call i32 @llvm.amdgcn.strict.wqm.i32(i32 %v5)
  call void asm sideeffect "; use $0", "v"(i32 %v7)
  ret void
}
