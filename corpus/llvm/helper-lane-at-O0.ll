; RUN: llc-22 -mtriple=amdgcn-amd-amdpal -mcpu=gfx1030 -O0 -o - %s
;
; wrong-code/regallocfast/helper-lane
; LLVM 23.1.4: the same.
; LLVM 22.1.8: in f, from regallocfast,2 on: byte 0 of operand 1 is not what the input reads there, in lane 5
;   output:       bb.2: $sgpr1 = V_CMP_GT_I32_e64 killed $vgpr0, killed $sgpr0, implicit $exec
;   input:        bb.2: %13:sreg_32 = V_CMP_GT_I32_e64 %11, %12, implicit $exec
;   written by:   bb.2: $vgpr0 = COPY $vgpr0, implicit $exec
;   taken from:   bb.0: undef $vgpr0 = COPY killed $vgpr0, implicit-def $vgpr0_vgpr1
;   missed by:    bb.2: $vgpr0 = SI_SPILL_V32_RESTORE %stack.3, $sgpr32, 0, implicit $exec
;   wanted from:  bb.0: %3:vgpr_32 = COPY $vgpr2
;   lane 5 ran:   bb.0 bb.1 bb.2
; Lane 5 is a helper, which whole-quad mode turns on and exact mode off. The allocation does not keep its value from one mode to the other. That shows in the picture if the value feeds a derivative or a branch.
; LLVM's verifiers accept it.
define amdgpu_ps void @f(<2 x i32> %v0, i32 %v1) {
entry:
  br label %loop66
loop66:
  br i1 zeroinitializer, label %loop66, label %done67
done67:
  call void @llvm.amdgcn.raw.buffer.store.i32(i32 %v1, <4 x i32> zeroinitializer, i32 0, i32 0, i32 0)
  %vp12 = shufflevector <2 x i32> %v0, <2 x i32> zeroinitializer, <2 x i32> <i32 3, i32 3>
  %v54 = call i32 @llvm.amdgcn.wqm.i32(i32 %v1)
  %v57 = icmp slt i32 %v54, 19
  br i1 %v57, label %join60, label %else61
else61:
  br label %join60
join60:
  ret void
}
