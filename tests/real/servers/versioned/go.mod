module versioned

go 1.27
