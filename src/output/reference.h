#pragma once

#include <string>

// The parts of the manual and of the Python package that come from the tables of settings and findings.
namespace sok::output {

std::string options_tables();
std::string findings_table();
std::string python_options_module();

}  // namespace sok::output
