; RUN: llc-22 -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100 -mattr=+real-true16,+wavefrontsize64 -O0 -o - %s
;
; wrong-code/si-pre-allocate-wwm-regs/whole-wave-write
; LLVM 23.1.4: the same.
; LLVM 22.1.8: in f, from si-pre-allocate-wwm-regs on: byte 0 of operand 1 is not what the input reads there, in lane 17
;   output:       bb.2: $sgpr2_sgpr3 = V_CMP_LT_I32_e64 $vgpr0, killed $sgpr0, implicit $exec
;   input:        bb.2: %12:sreg_64 = V_CMP_LT_I32_e64 %3, %11, implicit $exec
;   written by:   bb.2: $vgpr0 = COPY $vgpr0
;   taken from:   bb.1: $vgpr0 = V_MOV_B32_e32 0, implicit $exec
;   wanted from:  bb.0: INLINEASM &"\3B def $0", 1, 1245194, def %6:vgpr_32
;   lane 17 ran:  bb.0 bb.1 bb.2
; A register or a slot is written while all lanes are on. The program has lane 17 off there, and that lane keeps another value in that place, which is destroyed.
; LLVM's verifiers accept it.
define amdgpu_ps void @f() {
entry:
  %v9 = call i32 asm sideeffect "; def $0", "=v"()
  %v11 = icmp slt i32 %v9, 40
  br i1 %v11, label %then15, label %join16
then15:
  %w21 = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 zeroinitializer, i32 273, i32 15, i32 15, i1 false)
  %v22 = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %w21)
  br label %join16
join16:
  %v12 = phi i32 [ %v22, %then15 ], [ %v9, %entry ]
  %v14 = phi i32 [ zeroinitializer, %then15 ], [ %v9, %entry ]
  %v29 = icmp slt i32 %v14, 14
  br i1 %v29, label %then32, label %join33
then32:
  br i1 zeroinitializer, label %then38, label %join39
then38:
  %v40 = call i32 @llvm.amdgcn.strict.wqm.i32(i32 %v14)
  br label %join39
join39:
  %v35 = phi i32 [ 1, %then32 ], [ %v40, %then38 ]
  br label %join33
join33:
  ret void
}
