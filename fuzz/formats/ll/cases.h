#pragma once

#include "fuzz/core/format.h"
#include "fuzz/formats/ll/writer.h"

// The three ways in which a case comes about, and the one in which it shrinks.
namespace regproof::fuzz::ll {

/// The triple, the processor and the passes. `may_be_graphics` allows amdpal.
std::vector<std::string> random_options(FeatureDice& dice, const Machine& machine,
                                        bool may_be_graphics);
ir::Target target_of(const Module& module);
Setting setting_of(const Module& module);

/// Draws anew, or takes those of `machine`.
void choose_caps(Function& function, FeatureDice& dice, const Machine& machine,
                 unsigned least_vgprs);

Module generate_module(std::vector<std::string> options, FeatureDice& dice, const Machine& machine,
                       std::optional<uint32_t> size);

/// Whether the generator has made it, so that its names can be trusted.
bool is_generated(const Module& module);
/// It keeps its options, so that the mutants of one case make a batch.
void mutate_generated(Module& module, FeatureDice& dice, const Machine& machine);
/// One function of a user's module, under other caps and options, and perhaps for another
/// processor.
void vary_kernel(Module& module, FeatureDice& dice, const Machine& machine);

void reduce_module(Module best, const Oracle& oracle);

} // namespace regproof::fuzz::ll
