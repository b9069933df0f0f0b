; RUN: llc-22 -mtriple=amdgcn-amd-amdpal -mcpu=gfx1150 -mattr=+real-true16 -o - %s
;
; wrong-claim/virtregrewriter
; LLVM 22.1.8: in f, from virtregrewriter,2 on: a register is read after a `killed`, a `dead` or an implicit def has given it up: byte 0 of operand 1 is undefined, where the input has a value, in lane 3
;   output:       bb.2: $sgpr1 = V_READFIRSTLANE_B32 $vgpr2, implicit $exec
;   input:        bb.3: %12:sreg_32_xm0 = V_READFIRSTLANE_B32 %4.sub1, implicit $exec
;   written by:   bb.2: $vcc_lo = V_CMP_EQ_U64_e64 $sgpr0_sgpr1, killed $vgpr1_vgpr2, implicit $exec
;   wanted from:  bb.1: INLINEASM &"\3B def $0", 1, 2818058, def %4:vreg_64
;   lane 3 ran:   bb.0 bb.1 bb.2 bb.3 bb.2
define amdgpu_ps void @f() "amdgpu-num-vgpr"="8" {
entry:
  %v4 = call i32 asm sideeffect "; def $0", "=v"()
  %v5 = insertelement <2 x i32> zeroinitializer, i32 %v4, i32 0
  %s6 = call i32 asm sideeffect "; def $0", "=s"()
  %s7 = icmp slt i32 %s6, 10
  br i1 %s7, label %join9, label %else10
else10:
  %v13 = call ptr asm sideeffect "; def $0", "=v"()
  %v14 = call amdgpu_gfx i32 %v13(i32 %v4)
  br label %join9
join9:
  call void asm sideeffect "; use $0", "v"(<2 x i32> %v5)
  ret void
}
