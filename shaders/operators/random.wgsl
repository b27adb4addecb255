// Threefry-2x32 with 20 rounds, from Salmon, Moraes, Dror and Shaw, "Parallel Random Numbers: As Easy
// as 1, 2, 3" (2011). It only adds, rotates and xors, so every device gives the same bits.

fn threefry_round(x: u32x2, rotation: u32) -> u32x2 {
    let sum = x.x + x.y;
    return u32x2(sum, ((x.y << rotation) | (x.y >> (32u - rotation))) ^ sum);
}

fn threefry_rounds(x: u32x2, rotations: vec4<u32>) -> u32x2 {
    return threefry_round(threefry_round(threefry_round(threefry_round(x, rotations.x), rotations.y), rotations.z), rotations.w);
}

fn threefry_u32x2(counter: u32x2, key: u32x2) -> u32x2 {
    let odd = vec4(13u, 15u, 26u, 6u);
    let even = vec4(17u, 29u, 16u, 24u);
    let parity = key.x ^ key.y ^ 0x1bd11bdau;
    var x = counter + key;
    x = threefry_rounds(x, odd) + u32x2(key.y, parity + 1u);
    x = threefry_rounds(x, even) + u32x2(parity, key.x + 2u);
    x = threefry_rounds(x, odd) + u32x2(key.x, key.y + 3u);
    x = threefry_rounds(x, even) + u32x2(key.y, parity + 4u);
    return threefry_rounds(x, odd) + u32x2(parity, key.x + 5u);
}
