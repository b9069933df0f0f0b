; RUN: llc-22 -mtriple=amdgcn-amd-amdpal -mcpu=gfx900 -o - %s
;
; wrong-code/greedy/helper-lane
; LLVM 23.1.4: the same.
; LLVM 22.1.8: in f, from greedy,2 on: byte 0 of operand 5 is not what the input reads there, in lane 5
;   output:       bb.0: INLINEASM &"\3B def $0 from $1", 1, 7012362, def $vgpr0_vgpr1_vgpr2_vgpr3, 1245193, $vgpr0
;   input:        bb.0: INLINEASM &"\3B def $0 from $1", 1, 7012362, def %2:vreg_128, 1245193, %3
;   written by:   bb.0: dead $sgpr30_sgpr31 = SI_CALL killed $sgpr6_sgpr7, &"@ext", clobbers(...), implicit $sgpr0_sgpr1_sgpr2_sgpr3, implicit $vgpr0, implicit-def dead $vgpr0
;   missed by:    bb.0: $vgpr0 = SI_SPILL_V32_RESTORE %stack.0, $sgpr32, 0, implicit $exec
;   wanted from:  bb.0: %3:vgpr_32 = COPY $vgpr0
;   lane 5 ran:   bb.0
; Lane 5 is a helper, which whole-quad mode turns on and exact mode off. The allocation does not keep its value from one mode to the other. That shows in the picture if the value feeds a derivative or a branch.
; LLVM's verifiers accept it.
declare amdgpu_gfx i32 @ext(i32)
define amdgpu_ps void @f(i32 %v0) "amdgpu-num-vgpr"="14" {
entry:
  %v5 = call amdgpu_gfx i32 @ext(i32 %v0)
  call void @llvm.amdgcn.raw.buffer.store.i32(i32 %v0, <4 x i32> zeroinitializer, i32 0, i32 0, i32 0)
  %v9 = call <4 x i32> asm sideeffect "; def $0 from $1", "=v,v"(i32 %v0)
  %v12 = call i32 @llvm.amdgcn.wqm.i32(i32 zeroinitializer)
  call void asm sideeffect "; use $0", "v"(i32 %v12)
  ret void
}
