#pragma once

#include "environment/manifest.h"
#include "environment/uv.h"

namespace sok::image {

// What an image gets for Python.
struct Packages {
  // Lines for pip, which the build fetches from PyPI.
  Strings pins{};
  // What came from anywhere else goes into the build context, so the build never asks PyPI for its name.
  std::vector<python::Part> bundled{};
  python::Part interpreter{};     // without a layer, the base's stays
  bool beside_the_bases = false;  // they were chosen with the base's own packages in mind
};

// pandas, PyArrow, scikit-learn and what foreachBatch needs, with all that they need.
Packages default_packages();

// Has uv choose. Unless the packages come from one folder alone, it adds what PySpark needs.
Packages resolve_packages(const python::Installation& local, python::Requirements requirements,
                          const python::Target& target, const std::string& spark_version,
                          const Context& context);

}  // namespace sok::image
