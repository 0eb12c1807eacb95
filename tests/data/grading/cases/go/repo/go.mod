module double

go 1.22
