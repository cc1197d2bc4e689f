package kernels

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

// Being constants, these remove the calls to assembly that a build does not have.
const (
	onAMD64 = useAssembly && runtime.GOARCH == "amd64"
	onARM64 = useAssembly && runtime.GOARCH == "arm64"
)

// supported names every feature that an instruction set's kernels use. Package cpu
// reports a vector feature only if the system saves its registers. (Package cpuid
// infers POPCNT from LZCNT, which a hypervisor can mask separately.)
func supported(set isa) bool {
	switch set {
	case avx512:
		return supported(avx2) && cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL
	case avx2:
		return onAMD64 && cpu.X86.HasAVX && cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasPOPCNT
	case neon:
		return onARM64 // Go itself requires Advanced SIMD there
	default:
		return true
	}
}
