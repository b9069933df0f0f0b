#pragma once

#include "fuzz/formats/load.h"
#include "fuzz/subjects/mesa/adapter/adapter.h"

namespace regproof::fuzz::mesa {

/// Has ACO lower one copy as a shader of its own. Each call ends the adapter's last compilation.
class LoneCopies {
public:
  LoneCopies(const Adapter& adapter, const ir::Target& target, const ShaderSetup& setup = {})
      : adapter_(adapter), target_(target), setup_(setup) {}

  /// For a copy of a dump.
  CopyVerdict judge(const verifier::aco::CopySite& site);

  /// The failure for a verdict that has a finding. Whichever byte ends wrong is chance, so the
  /// signature tells what is left of the copy once no entry can go without curing it.
  Failure failure_of(const verifier::aco::CopySite& site,
                     const verifier::aco::LoweringVerdict& verdict);

private:
  verifier::aco::LoweringVerdict lower_and_judge(const verifier::aco::CopySite& site);
  std::string shape_of(const verifier::aco::CopySite& site, const verifier::Finding& finding);

  const Adapter& adapter_;
  ir::Target target_;
  ShaderSetup setup_;
  verifier::aco::LoweringJudge judge_;
};

} // namespace regproof::fuzz::mesa
