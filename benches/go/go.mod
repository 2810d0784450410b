module wakep-benches

go 1.23
