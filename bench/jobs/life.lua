local size = 48

local function step(old)
  local new, alive = {}, 0
  for y = 1, size do
    local up, here, down, row = old[y - 1] or old[size], old[y], old[y + 1] or old[1], {}
    for x = 1, size do
      local left, right = x > 1 and x - 1 or size, x < size and x + 1 or 1
      local around = up[left] + up[x] + up[right] + here[left] + here[right] + down[left] + down[x] + down[right]
      row[x] = (around == 3 or around == 2 and here[x] == 1) and 1 or 0
      alive = alive + row[x]
    end
    new[y] = row
  end
  return new, alive
end

local world, history = {}, {}
for y = 1, size do
  world[y] = {}
  for x = 1, size do
    world[y][x] = (x * x + y * 7 + x * y) % 5 < 2 and 1 or 0
  end
end
for turn = 1, 400 do
  world, history[turn] = step(world)
end
print(table.concat(history, " ", 390))
