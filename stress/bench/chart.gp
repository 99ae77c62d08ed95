# Reads rows of a workload and its microseconds a pod, under a header that names the schedulers.
set terminal svg size 860,340 font "sans-serif,12" background "white"
set datafile separator ","
set style data histograms
set style fill solid noborder
set logscale y
set ylabel "microseconds a pod (less is better)"
set key above autotitle columnheader
set grid ytics
set border 3
set tics nomirror
set xtics scale 0 rotate by -20
unset mytics
plot for [column=2:columns] $rows using column:xtic(1)
