#pragma once

#include <nir.h>
