# fixest.R FILE FORMULA VCOV [WEIGHTS]: the first three coefficients and their errors, on all threads.
suppressMessages({library(data.table); library(fixest)})
given <- commandArgs(TRUE)
setDTthreads(0); setFixest_nthreads(0); setFixest_notes(FALSE)
errors <- if (startsWith(given[3], "~")) as.formula(given[3]) else given[3]
weights <- if (length(given) > 3) as.formula(given[4])
fit <- feols(as.formula(given[2]), fread(given[1]), vcov = errors, weights = weights, fixef.rm = "none")
cat(sprintf("%.12g", c(coef(fit)[c("a", "b", "c")], se(fit)[c("a", "b", "c")])), "\n")
