; RUN: llc-22 -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100 -o - %s
;
; wrong-code/greedy/clobbered-by-call
; LLVM 23.1.4: the same.
; LLVM 22.1.8: in f, from greedy,2 on: byte 0 of operand 3 is undefined, where the input has a value, in lane 0
;   output:       bb.1: INLINEASM &"\3B use $0", 1, 7012361, $vgpr1_vgpr2_vgpr3_vgpr4
;   input:        bb.1: INLINEASM &"\3B use $0", 1, 7012361, %2
;   written by:   bb.1: dead $sgpr30_sgpr31 = SI_CALL killed $sgpr0_sgpr1, &"@ext", clobbers(...), implicit $vgpr0, implicit-def dead $vgpr0
;   wanted from:  bb.1: INLINEASM &"\3B def $0", 1, 7012362, def %2:vreg_128
;   lane 0 ran:   bb.0 bb.1
; A value stays across a call in a register that the callee may overwrite.
; LLVM's verifier objects to the work of virtregrewriter: Using an undefined physical register
;   *** Bad machine code: Using an undefined physical register ***
;   - function:    f
;   - instruction: 352B	INLINEASM &"; use $0" [sideeffect] [attdialect], $0:[reguse:VReg_128], killed renamable $vgpr1_vgpr2_vgpr3_vgpr4
;   - operand 3:   killed renamable $vgpr1_vgpr2_vgpr3_vgpr4
;   LLVM ERROR: Found 1 machine code errors.
declare amdgpu_gfx i32 @ext(i32)
define amdgpu_ps void @f(i32 inreg %s1) {
entry:
  %v5 = icmp slt i32 %s1, 55
  call void @llvm.amdgcn.wqm.demote(i1 %v5)
  %vp11 = call <4 x i32> asm sideeffect "; def $0", "=v"()
  %v31 = call amdgpu_gfx i32 @ext(i32 zeroinitializer)
  call void asm sideeffect "; use $0", "v"(<4 x i32> %vp11)
  ret void
}
