; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -o - %s
; Three small functions for `regproof check --llc`: a loop that lanes leave one by one, under a cap
; that forces spills; a call in divergent code; and a sum over the whole wave.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @escape_time(ptr addrspace(1) %points, ptr addrspace(1) %out, i32 %most) "amdgpu-num-vgpr"="12" {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr <8 x float>, ptr addrspace(1) %points, i32 %lane
  %at.tint = getelementptr <4 x float>, ptr addrspace(1) %at, i32 1
  %point = load volatile <4 x float>, ptr addrspace(1) %at
  %tint = load volatile <4 x float>, ptr addrspace(1) %at.tint
  %cx = extractelement <4 x float> %point, i32 0
  %cy = extractelement <4 x float> %point, i32 1
  %bound = extractelement <4 x float> %point, i32 2
  %gain = extractelement <4 x float> %point, i32 3
  br label %trip

trip:
  %x = phi float [ 0.0, %entry ], [ %x.next, %inside ]
  %y = phi float [ 0.0, %entry ], [ %y.next, %inside ]
  %count = phi i32 [ 0, %entry ], [ %count.next, %inside ]
  %xx = fmul float %x, %x
  %yy = fmul float %y, %y
  %size = fadd float %xx, %yy
  %has.escaped = fcmp ogt float %size, %bound
  br i1 %has.escaped, label %escaped, label %inside

inside:
  %difference = fsub float %xx, %yy
  %x.next = fadd float %difference, %cx
  %twice = fadd float %x, %x
  %y.next = call float @llvm.fma.f32(float %twice, float %y, float %cy)
  %count.next = add i32 %count, 1
  %goes.on = icmp slt i32 %count.next, %most
  br i1 %goes.on, label %trip, label %done

escaped:
  %is.early = icmp slt i32 %count, 4
  br i1 %is.early, label %early, label %late

early:
  %other = load volatile <4 x float>, ptr addrspace(1) %at
  %mixed = fadd <4 x float> %other, %tint
  br label %done

late:
  store volatile float %size, ptr addrspace(1) %at
  %turned = shufflevector <4 x float> %tint, <4 x float> %point, <4 x i32> <i32 2, i32 0, i32 5, i32 1>
  br label %done

done:
  %colour = phi <4 x float> [ %tint, %inside ], [ %mixed, %early ], [ %turned, %late ]
  %weight = phi float [ %gain, %inside ], [ %x, %early ], [ %y, %late ]
  %pixel = insertelement <4 x float> %colour, float %weight, i32 3
  %at.out = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %lane
  store volatile <4 x float> %pixel, ptr addrspace(1) %at.out
  store volatile <4 x float> %colour, ptr addrspace(1) %at
  ret void
}

declare float @shade(float, float)

define float @shade_if_lit(float %light, float %depth, float %ambient) {
entry:
  %is.lit = fcmp ogt float %light, 0.0
  br i1 %is.lit, label %lit, label %done

lit:
  %shaded = call float @shade(float %depth, float %light)
  br label %done

done:
  %value = phi float [ %ambient, %entry ], [ %shaded, %lit ]
  %result = fmul float %value, %depth
  ret float %result
}

define amdgpu_kernel void @add_neighbours(ptr addrspace(1) %data) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %data, i32 %lane
  %own = load i32, ptr addrspace(1) %at
  %is.odd = trunc i32 %own to i1
  br i1 %is.odd, label %odd, label %done

odd:
  %all = call i32 @llvm.amdgcn.set.inactive.i32(i32 %own, i32 0)
  %left = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %all, i32 273, i32 15, i32 15, i1 false)
  %both = add i32 %all, %left
  %sum = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %both)
  br label %done

done:
  %result = phi i32 [ %own, %entry ], [ %sum, %odd ]
  store i32 %result, ptr addrspace(1) %at
  ret void
}
