import "list"

#Host: {
	name:  =~"^h[0-9]+$"
	cores: >0 & <=64
	zone:  *"east" | "west"
	disks: [...{size: int & >=10}]
	space: list.Sum([for d in disks {d.size}])
}

hosts: [for i in list.Range(0, 3000, 1) {
	#Host & {name: "h\(i)", cores: mod(i, 64) + 1, disks: [{size: 10 + i}, {size: 20}]}
}]
total: list.Sum([for h in hosts {h.cores * h.space}])
