; RUN: llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -mattr=+real-true16 -global-isel -global-isel-abort=0 -o - %s
;
; wrong-code/phi-node-elimination/move-above-exec-terminator
; LLVM 23.1.4: the same.
; LLVM 22.1.8: in f, from phi-node-elimination on: byte 0 of operand 3 is not what the input reads there, in lane 0
;   output:       bb.7: INLINEASM &"\3B use $0", 1, 1245193, %21
;   input:        bb.5: INLINEASM &"\3B use $0", 1, 1245193, %21
;   written by:   bb.7: %21:vgpr_32 = COPY %73
;   taken from:   bb.1: %73:vgpr_32 = COPY %10
;   taken from:   bb.0: INLINEASM &"\3B def $0", 1, 1245194, def %10:vgpr_32
;   missed by:    bb.5: %73:vgpr_32 = COPY %19
;   wanted from:  bb.7: %19:vgpr_32 = BUFFER_LOAD_DWORD_OFFEN %10, %60, 0, 0, 0, 0, implicit $exec
;   lane 0 ran:   bb.0 bb.1 bb.2 bb.3 bb.4 bb.3 bb.4 bb.3 bb.4 bb.3 bb.4 bb.3 bb.4 bb.3 bb.4 bb.5 bb.7
; The instruction that should bring the value runs while lane 0 is off. When lane 0 is on again, it reads what was there before.
; LLVM's verifiers accept it.
define i32 @f() {
entry:
  %s4 = call i32 asm sideeffect "; def $0", "=s"()
  %v10 = call i32 asm sideeffect "; def $0", "=v"()
  %s11 = icmp slt i32 %s4, 49
  br i1 %s11, label %then14, label %else16
then14:
  %v17 = call <4 x i32> asm sideeffect "; def $0", "=v"()
  %v18 = call i32 @llvm.amdgcn.raw.buffer.load.i32(<4 x i32> %v17, i32 %v10, i32 0, i32 0)
  br label %join15
else16:
  %v19 = call i32 asm sideeffect "; def $0", "=v"()
  br label %join15
join15:
  %v12 = phi i32 [ %v18, %then14 ], [ %v10, %else16 ]
  %vp13 = phi i32 [ %v10, %then14 ], [ 12341, %else16 ]
  call void asm sideeffect "; use $0", "v"(i32 %v10)
  call void asm sideeffect "; use $0", "v"(i32 %v12)
  call void asm sideeffect "; use $0", "v"(i32 %vp13)
  ret i32 zeroinitializer
}
