; RUN: llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908 -o - %s
;
; wrong-code/amdgpu-pre-ra-optimizations/lost-value
; LLVM 23.1.4: the same.
; LLVM 22.1.8: in f, from amdgpu-pre-ra-optimizations on: byte 0 of operand 3 is undefined, where the input has a value, in lane 0
;   output:       bb.7: INLINEASM &"\3B use $0", 1, 1638409, %45
;   input:        bb.6: INLINEASM &"\3B use $0", 1, 1638409, %32
;   written by:   bb.2: %45:agpr_32 = COPY %29
;   wanted from:  bb.3: INLINEASM &"\3B def $0", 1, 1638410, def %24:agpr_32
;   lane 0 ran:   bb.0 bb.4 bb.2 bb.5 bb.7
; In lane 0, a value is still needed, but the register that is read for it has been overwritten, or has never been given it.
; With LLVM's verifiers, llc fails in Verify generated machine code: Segmentation fault
define amdgpu_kernel void @f(i32 %s0, i32 %s2) {
entry:
  %s4 = icmp slt i32 %s2, 60
  br i1 %s4, label %then8, label %else10
then8:
  call void asm sideeffect "; use $0", "v"(i32 %s0)
  br label %join9
else10:
  %v16 = call i32 asm sideeffect "; def $0", "=a"()
  br label %join9
join9:
  %v5 = phi i32 [ %s0, %then8 ], [ %v16, %else10 ]
  %v6 = phi i32 [ %s0, %then8 ], [ %v16, %else10 ]
  %s35 = icmp slt i32 %s0, 51
  br i1 %s35, label %then38, label %join39
then38:
  %v40 = call float asm sideeffect "; def $0", "=v"()
  br label %join39
join39:
  call void asm sideeffect "; use $0", "a"(i32 %v6)
  call void asm sideeffect "; use $0", "v"(i32 %v5)
  ret void
}
