; RUN: llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -global-isel -global-isel-abort=0 -O0 -o - %s
;
; wrong-code/phi-node-elimination/move-misses-lane
; LLVM 22.1.8: in f, from phi-node-elimination on: byte 0 of operand 3 is undefined, where the input has a value, in lane 0
;   output:       bb.3: INLINEASM &"\3B use $0", 1, 2818057, %19
;   input:        bb.3: INLINEASM &"\3B use $0", 1, 2818057, %19
;   written by:   nothing, since the function began
;   missed by:    bb.3: %19:vreg_64 = COPY %51
;   wanted from:  bb.2: INLINEASM &"\3B def $0", 1, 2818058, def %14:vreg_64
;   lane 0 ran:   bb.1 bb.2 bb.2 (off) bb.3
; The instruction that should bring the value runs while lane 0 is off. When lane 0 is on again, it reads what was there before.
; LLVM's verifiers accept it.
define i32 @f(i32 %v0) {
entry:
  br label %loop4
loop4:
  %v15 = icmp ne i32 %v0, 0
  %v16 = call <2 x i32> asm sideeffect "; def $0", "=v"()
  br i1 %v15, label %loop4, label %done5
done5:
  %v17 = zext i1 %v15 to i32
  call void asm sideeffect "; use $0", "v"(i32 %v17)
  call void asm sideeffect "; use $0", "v"(<2 x i32> %v16)
  ret i32 %v0
}
