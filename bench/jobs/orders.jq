[range(12000) | {id: ., customer: "c\(. * 31 % 503)", lines: [range(. % 4 + 1) | {price: (. * 7 + 3), count: (. + 1)}]}]
| map(.total = (.lines | map(.price * .count) | add) | del(.lines))
| reduce .[] as $order ({}; .[$order.customer] += $order.total)
| to_entries | sort_by(-.value, .key) | .[:3]
