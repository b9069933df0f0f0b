; RUN: llc-22 -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100 -mattr=+real-true16,+wavefrontsize64 -enable-misched=0 -o - %s
;
; wrong-code/machine-cp/helper-lane
; LLVM 23.1.4: the same.
; LLVM 22.1.8: in f, from machine-cp on: byte 0 of operand 5 is undefined, where the input has a value, in lane 5
;   output:       bb.0: INLINEASM &"\3B def $0 from $1", 1, 1245194, def $vgpr0, 1245193, killed $vgpr0
;   input:        bb.0: INLINEASM &"\3B def $0 from $1", 1, 1245194, def %3:vgpr_32, 1245193, %4
;   written by:   nothing, since the function began
;   missed by:    bb.0: $vgpr0 = COPY $sgpr2
;   wanted from:  bb.0: INLINEASM &"\3B def $0", 1, 1835018, def %2:sreg_32
;   lane 5 ran:   bb.0
; Lane 5 is a helper, which whole-quad mode turns on and exact mode off. The allocation does not keep its value from one mode to the other. That shows in the picture if the value feeds a derivative or a branch.
; LLVM's verifiers accept it.
define amdgpu_ps void @f() {
entry:
  %s5 = call i32 asm sideeffect "; def $0", "=s"()
  call void @llvm.amdgcn.raw.buffer.store.i32(i32 %s5, <4 x i32> zeroinitializer, i32 0, i32 0, i32 0)
  %v7 = call i32 asm sideeffect "; def $0 from $1", "=v,v"(i32 %s5)
  %v11 = call i32 @llvm.amdgcn.wqm.i32(i32 %v7)
  %v18 = icmp slt i32 %v11, 16
  br i1 %v18, label %then20, label %join21
then20:
  call void asm sideeffect "; busy", ""()
  br label %join21
join21:
  call void asm sideeffect "; use $0", "v"(i32 %s5)
  ret void
}
