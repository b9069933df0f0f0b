; RUN: llc-22 -mtriple=amdgcn-amd-amdpal -mcpu=gfx1030 -o - %s
;
; wrong-code/machine-scheduler/lost-value
; LLVM 23.1.4: the same.
; LLVM 22.1.8: in f, from machine-scheduler on: byte 0 of operand 5 is undefined, where the input has a value, in lane 0
;   output:       bb.0: INLINEASM &"\3B def $0 from $1", 1, 2818058, def %1:vreg_64, 2818057, %6
;   input:        bb.0: INLINEASM &"\3B def $0 from $1", 1, 2818058, def %1:vreg_64, 2818057, %2
;   written by:   bb.0: undef %6.sub1:vreg_64 = COPY %5
;   wanted from:  bb.0: INLINEASM &"\3B def $0", 1, 10, implicit-def $vgpr0
;   lane 0 ran:   bb.0
; In lane 0, a value is still needed, but the register that is read for it has been overwritten, or has never been given it.
; LLVM's verifier objects to the work of machine-scheduler: No live segment at use
;   *** Bad machine code: No live segment at use ***
;   - function:    f
;   - instruction: 168B	%6.sub0:vreg_64 = COPY $vgpr0
;   - operand 0:   %6.sub0:vreg_64
;   - liverange:   [168r,176r:0)[176r,248r:1) 0@168r 1@176r
define amdgpu_ps void @f() {
entry:
  %v5 = call i32 asm sideeffect "; def $0", "={v0}"()
  %v8 = insertelement <2 x i32> zeroinitializer, i32 %v5, i32 0
  %v9 = call i64 asm sideeffect "; def $0 from $1", "=v,v"(<2 x i32> %v8)
  %v19 = call i32 @llvm.amdgcn.strict.wwm.i32(i32 zeroinitializer)
  %vp36 = insertelement <4 x i32> zeroinitializer, i32 %v19, i32 1
  call void asm sideeffect "; use $0", "v"(<4 x i32> %vp36)
  ret void
}
